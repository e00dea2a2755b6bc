#!/bin/bash
# Runs zosah under Slurm, and requeues the job until the run has ended.
#
#     sbatch requeue.sbatch problem.toml --max-evaluations 5000
#
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=32
#SBATCH --time=12:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

zosah run "$@" &
pid=$!

# Slurm's warning reaches this shell alone. SIGTERM, as from scancel, must not requeue.
trap 'kill -USR1 $pid' USR1
trap 'cancelled=1; kill -TERM $pid' TERM

# A signal ends `wait` early, with a status above 128.
while wait $pid; status=$?; ((status > 128)) && kill -0 $pid 2>/dev/null; do :; done
((status > 128)) && { wait $pid; status=$?; }

if ((status == 75)) && [[ -z $cancelled ]]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
