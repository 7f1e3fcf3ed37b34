#!/usr/bin/env bash
# One run on all of the job's tasks. Before the wall time it saves itself, and is requeued.
#   jobs/submit --ntasks=64 run fanout --network hypercube:18 --trace fanout.h5
#SBATCH --job-name=takt
#SBATCH --requeue
#SBATCH --open-mode=append

# shellcheck source=jobs/slurm/job.sh
source "${TAKT_SCRIPTS:-$(dirname "$(squeue -h -j "$SLURM_JOB_ID" -o %o)")}/job.sh" || exit 2

(($# > 0)) || refuse "usage: run.sbatch COMMAND [OPTION...]"
if command_takes "$1" --checkpoint && ! has_option --checkpoint "$@"; then
    set -- "$@" "--checkpoint=takt-$(hash_of "$@").checkpoint"
fi
launch "$(count_tasks)" "$@"
((status != PAUSED)) || requeue
exit "$status"
