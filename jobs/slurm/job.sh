# shellcheck shell=bash
# What the job scripts share: launching the program, keeping its results, and requeueing.

# shellcheck source=jobs/slurm/site-loader.sh
source "$(dirname "${BASH_SOURCE[0]}")/site-loader.sh"

PAUSED=75
child=""

# has_option OPTION WORD...
has_option() {
    local word
    for word in "${@:2}"; do
        [[ $word == "$1" || $word == "$1="* ]] && return
    done
    return 1
}

hash_of() {
    printf '%s\0' "$@" | sha256sum | head -c 12
}

# Older Slurm does not tell a job when it ends, so ask.
learn_end_time() {
    local limit end
    read -r limit end < <(SLURM_TIME_FORMAT=%s squeue -h -j "$(this_job)" -o '%l %e')
    [[ $limit != UNLIMITED && $end =~ ^[0-9]+$ ]] || return 0
    export SLURM_JOB_END_TIME=$end
}

# Slurm sets SLURM_NTASKS only if a number of tasks was asked for, and not for --nodes alone. The
# tasks of each node are always listed, as in 2(x3),1.
count_tasks() {
    local sum=${SLURM_TASKS_PER_NODE//x/}
    sum=${sum//(/*(}
    echo "${SLURM_NTASKS:-$((${sum//,/+}))}"
}

seconds_left() {
    echo $((SLURM_JOB_END_TIME - $(date +%s)))
}

# The last task of an array shares its plain number with the whole array.
this_job() {
    echo "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
}

requeue() {
    if ((${SLURM_RESTART_COUNT:-0} >= most_requeues)); then
        echo "takt: requeued $most_requeues times, the site's limit; submit it again to go on" >&2
    elif scontrol requeue "$(this_job)"; then
        echo "takt: job $(this_job) is requeued, and will resume" >&2
    else
        echo "takt: Slurm refuses to requeue this job; submit it again to go on" >&2
    fi
    exit "$PAUSED"
}

# A trap interrupts `wait`, so wait again until the child has really ended.
wait_for_child() {
    while wait "$child"; status=$? && kill -0 "$child" 2>/dev/null; do :; done
    child=""
}

# launch RANKS COMMAND [OPTION...] sets `status`.
launch() {
    local words=("${launcher[@]}" -n "$1" "$program" "${@:2}")
    if [[ -z $under_slurm ]]; then
        words=("${local_launcher[@]}" -n "$1" "$program" "${@:2}")
        (($1 > 1)) || words=("$program" "${@:2}")
    elif [[ -n $save_margin && -n ${SLURM_JOB_END_TIME:-} ]] &&
        has_option --checkpoint "$@" && ! has_option --time-limit "$@"; then
        local limit=$(($(seconds_left) - save_margin))
        words+=("--time-limit=$((limit > 1 ? limit : 1))")
    fi
    "${words[@]}" &
    child=$!
    wait_for_child
}

# record STEM RANKS COMMAND [OPTION...] leaves STEM.json and, after a simulation, STEM.h5.
# It succeeds if the run is complete, also with losses, and does nothing if it was already.
record() {
    local stem=$1 outputs=(--json) result=$1.json
    if command_takes "$3" --trace; then
        result=$stem.h5
        outputs+=("--trace=$result")
    fi
    [[ ! -e $result ]] || return 0
    ! command_takes "$3" --checkpoint || outputs+=("--checkpoint=$stem.checkpoint")
    launch "${@:2}" "${outputs[@]}" >"$stem.partial"
    # A launcher that fails gives status 1 too, but no summary.
    if ((status <= 1)) && [[ $(head -c 1 "$stem.partial") == "{" ]]; then
        mv "$stem.partial" "$stem.json"
        return
    fi
    ((status == PAUSED)) || cat "$stem.partial" >&2
    rm -f "$stem.partial"
    [[ $status != "$PAUSED" || -z $under_slurm ]] || requeue
    return $((status > 1 ? status : 3))
}

# scale FOLDER RANKS COMMAND [OPTION...]: one point of a scaling study. A failure sets `worst`.
scale() {
    mkdir -p "$1" || exit 2
    local name
    name=$3-p$2-$(hash_of "${@:3}")
    [[ ! -e $1/$name.h5 ]] || return 0
    # A run that is started in the last moments would be killed before it could save itself.
    if [[ -n ${has_run:-} && -n ${SLURM_JOB_END_TIME:-} ]] && (($(seconds_left) < 30)); then
        requeue
    fi
    echo "$2 ranks: takt ${*:3}"
    has_run=yes
    record "$1/$name" "${@:2}" || worst=$?
}

# A script that runs on a laptop too says so before it sources this file.
under_slurm=${under_slurm-yes}
# shellcheck disable=SC2034
worst=0
if [[ -n $under_slurm ]]; then
    [[ -n ${SLURM_JOB_ID:-} ]] || refuse "this is a Slurm script; start it with jobs/submit or sbatch"
    learn_end_time
else
    # shellcheck source=jobs/mpi-defaults.sh
    source "$TAKT_SCRIPTS/../mpi-defaults.sh"
fi
trap '[[ -z $child ]] || kill -USR1 "$child"' USR1
trap '[[ -z $child ]] || { kill "$child"; wait_for_child; } 2>/dev/null; exit 130' INT TERM HUP
