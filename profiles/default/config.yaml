# Snakemake finds this profile beside the Snakefile, so plain `snakemake reports` needs no flags.
cores: all
scheduler: greedy # The default solver takes longer to start than most jobs take to run.
force-use-threads: true # A job hands its work to a worker process; it needs no second Snakemake.
nolock: true # The outdir has its own lock. Snakemake's also takes braces in its path for wildcards.
rerun-incomplete: true # The build after a kill needs no flag.
