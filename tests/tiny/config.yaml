# The smallest study that runs every stage. Its generators learn nothing worth looking at.
images:
  sites: sites.tsv
gans:
  dcgan:
    seeds: [1, 2]
    variant: pytorch
    width: 4
    batch: 8
    images_shown: 240
    snapshots: 0
samples:
  count: 24
questions:
  hair: { answers: [short, long], column: hair }
labeller:
  features: { backbone: simple }
  probe: { min_labels: 3, folds: 3 }
people:
  design: { real_images: 12, images_per_seed: 6, raters: 3, real_raters: 3 }
  simulate: {}
stats:
  alpha: 0.05
report:
  title: A tiny study
  samples: 12
