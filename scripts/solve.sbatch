#!/usr/bin/env bash
# Solves a problem with one rank for each GPU:  sbatch scripts/solve.sbatch PROBLEM.yaml [--set ...]
# Submit it from the checkout, or set TESSERA to the program. Options to sbatch override the lines below.
#SBATCH --job-name=tessera
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=01:00:00
set -euo pipefail

# Each rank sees all GPUs of its node and picks its own. With device=cuda, a job without them fails at once.
srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" "${TESSERA:-build/tessera}" solve "$@" --set solver.device=cuda
