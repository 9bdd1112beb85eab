"""How Snakemake and its worker processes are started."""
