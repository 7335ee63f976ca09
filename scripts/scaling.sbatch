#!/usr/bin/env bash
# A scaling study in one allocation:  sbatch [--nodes=N] scaling.sbatch PROBLEM.yaml [--set ...]
# It solves on 1, 2, 4, ... GPUs and on all, each in a directory of its own under scaling-JOB, and prints a table.
# RANKS="1 8 64" picks the counts, and REFINE="4 5 6" gives each its mesh.refine, for weak scaling.
# TESSERA, SLURM_MPI_TYPE and the lines below are as in gpu.sbatch.
#SBATCH --job-name=tessera-scaling
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=01:00:00
#SBATCH --no-requeue
set -uo pipefail
problem=${1:?give the problem file after the script}
program=$(command -v "${TESSERA:-tessera}") || { echo "Put tessera on the PATH, or set TESSERA to it" >&2 && exit 2; }
study=scaling-$SLURM_JOB_ID
# SLURM sets SLURM_NTASKS for certain only if the job asked with --ntasks.
tasks=${SLURM_NTASKS:-$((SLURM_NTASKS_PER_NODE * SLURM_JOB_NUM_NODES))}
per_node=$(((tasks + SLURM_JOB_NUM_NODES - 1) / SLURM_JOB_NUM_NODES))

doubling=
for ((ranks = 1; ranks < tasks; ranks *= 2)); do doubling+="$ranks "; done
read -ra counts <<<"${RANKS:-$doubling$tasks}"
read -ra refinements <<<"${REFINE:-}"
if ((${#refinements[@]} && ${#refinements[@]} != ${#counts[@]})); then
  echo "REFINE needs a number for each of these counts of ranks: ${counts[*]}" >&2 && exit 2
fi

mkdir -p "$study" && echo ranks,dofs,iterations,setup,solve,output >"$study/table.csv" || exit 1
status=0
for run in "${!counts[@]}"; do
  ranks=${counts[run]}
  directory=$study/run$((run + 1))-ranks$ranks
  echo "$(date '+%F %T'): $directory"
  # A run that fails, as one on too few GPUs may, does not end the study.
  if srun --mpi="${SLURM_MPI_TYPE:-pmix}" --nodes=$(((ranks + per_node - 1) / per_node)) --ntasks="$ranks" \
    --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" "$program" solve "$problem" \
    --set solver.device=cuda --set output.field=false "${@:2}" --set output.directory="$directory" \
    ${refinements[run]:+--set mesh.refine="${refinements[run]}"}; then
    awk -F '[":, ]+' -v OFS=, '/^  "/ { section = $2; top[$2] = $3 } section == "seconds" { seconds[$2] = $3 + 0 }
      END { print top["ranks"], top["dofs"], top["iterations"], seconds["setup"], seconds["solve"], seconds["output"] }' \
      "$directory/summary.json" >>"$study/table.csv"
  else
    status=$?
  fi
done
cat "$study/table.csv"
exit $status
