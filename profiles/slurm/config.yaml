# Runs the jobs through Slurm: `trainreport build --profile slurm`, or `snakemake reports --profile profiles/slurm`.
# Needs `pip install "trainreport[slurm]"`. Every node must see this Python environment, the logdir and the outdir.
executor: slurm
jobs: 32
latency-wait: 60 # Seconds to wait for a file to show on a network file system.
slurm-init-seconds-before-status-checks: 5 # Most jobs take seconds.
slurm-status-command: squeue # The default, sacct, never answers on a cluster that keeps no accounts.
default-resources:
  runtime: 1h # With its unit: Snakemake 9.17 takes a plain number for seconds.
  # slurm_partition: short
  # slurm_account: my-project
