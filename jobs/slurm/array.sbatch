#!/usr/bin/env bash
# One run of a sweep, in a job array or on this machine. jobs/sweep writes the task files.
#   array.sbatch FOLDER       runs FOLDER/$SLURM_ARRAY_TASK_ID
#   array.sbatch FOLDER TASK  runs FOLDER/TASK without Slurm
# A task file holds the stem of the outputs, the ranks, the command and its options, each ended by
# a NUL, so that no shell ever parses them.
#SBATCH --requeue
#SBATCH --open-mode=append

(($# == 1)) || under_slurm=""
# shellcheck source=jobs/slurm/job.sh
source "$TAKT_SCRIPTS/job.sh" || exit 2

mapfile -d '' -t task <"$1/${2:-$SLURM_ARRAY_TASK_ID}" || exit 2
record "${task[@]}" 2>>"${task[0]}.log"
status=$?
[[ -s ${task[0]}.log ]] || rm -f "${task[0]}.log"
exit "$status"
