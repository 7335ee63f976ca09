#!/usr/bin/env bash
# One rank for each core:  sbatch [--nodes=N] [--ntasks-per-node=N] [--time=T] cpu.sbatch PROBLEM.yaml [--set ...]
# The program is $TESSERA, or tessera on the PATH. Where srun starts MPI with another plug-in than pmix, set
# SLURM_MPI_TYPE. Options to sbatch override the lines below.
#SBATCH --job-name=tessera
#SBATCH --ntasks-per-node=32
#SBATCH --cpus-per-task=1
#SBATCH --time=01:00:00
# Five minutes for a step and a checkpoint; the job then goes back in the queue, and on in the same log.
#SBATCH --signal=USR1@300 --requeue --open-mode=append
set -uo pipefail
problem=${1:?give the problem file after the script}
program=$(command -v "${TESSERA:-tessera}") || { echo "Put tessera on the PATH, or set TESSERA to it" >&2 && exit 2; }
progress=$(mktemp)
trap 'rm -f "$progress"' EXIT

echo "$(date '+%F %T'): job $SLURM_JOB_ID, turn $((${SLURM_RESTART_COUNT:-0} + 1)), on the CPUs of $SLURM_JOB_NODELIST"
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
  "$program" solve "$problem" --restart --set solver.device=cpu "${@:2}" | tee "$progress"
status=$?

if ((status == 4)); then echo "Note: SLURM sends SIGUSR1 once less of --time is left than --signal names"; fi
# A run says this only when it has gained a step or a cycle, so no job comes back for ever.
if grep -Eq '^Stopped by (SIGUSR1|--max-seconds), with a checkpoint' "$progress"; then
  echo "Back in the queue; scancel $SLURM_JOB_ID ends it"
  scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
