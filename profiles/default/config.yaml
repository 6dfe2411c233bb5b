# Snakemake applies this to every run in this folder. Cluster settings belong in slurm/config.yaml.

# A result's path holds a key of its settings, code and inputs, so the one rule is: make what is
# missing. Snakemake's other triggers would rerun too much after a `dvc pull`.
rerun-triggers: [mtime]

# A job is finished when its provenance record exists, even if the run that started it was killed.
ignore-incomplete: true

# The workflow takes a lock of its own, which a killed run does not leave behind.
nolock: true

# One dead site or diverged seed does not stop the jobs that can do without it.
keep-going: true
