# `snakemake --profile slurm`. Nothing here is part of a key, so changing it reruns nothing.
executor: slurm
jobs: 100
# The most cores that one group of short jobs asks for, and that crawls use on the submit host.
cores: 4
local-cores: 4

# Training resumes from its checkpoint after a time limit, a cancellation or a failed node.
retries: 3

# Seconds to wait for a job's files to show on the submit host. Raise it on a slow file system.
latency-wait: 60

# `sacct` hangs on a cluster with no accounting database; `squeue` works on any.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5

default-resources:
  mem_mb: 4000
  runtime: 60
  # slurm_account: my_lab
  # slurm_partition: cpu
  # qos: normal

# set-resources:
#   train:
#     slurm_partition: gpu
#     gpu_model: a100
#     mem_mb: 16000
#     runtime: 720 # minutes
