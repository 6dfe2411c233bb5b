# DVC versions the data, and Snakemake alone decides what runs: hence one stage, which always asks
# Snakemake and whose outputs persist. `verify` fails the stage, so that nothing is locked, if the
# results are damaged or the config was edited during the run.
stages:
  study:
    cmd:
      - mkdir -p votes cache
      - imaganation run
      - imaganation verify
    always_changed: true
    params:
      - config.yaml:
    outs:
      # What you collected or paid for.
      - votes: { persist: true }
      - cache: { persist: true }
      # One folder for each stage, which holds the results of every key.
      - results/crawls: { persist: true }
      - results/images: { persist: true }
      - results/gans: { persist: true }
      - results/labels: { persist: true }
      - results/stats: { persist: true }
      - results/report: { persist: true }
      # Copies of the current results, under stable names.
      - results/current: { persist: true }
      - results/manifest.json: { persist: true }
      - results/report.html: { persist: true }
      - results/figures: { persist: true }
      - results/tables: { persist: true }
      - results/comparison.csv: { persist: true }
      - results/labels.csv: { persist: true }
      - results/rating: { persist: true }
      - results/experiments: { persist: true }
    metrics:
      - results/metrics.json: { persist: true }
