# Add slurm_account and slurm_partition under default-resources if your cluster needs them.
executor: slurm
jobs: 100
latency-wait: 60
rerun-incomplete: true
default-resources:
  runtime: 240
