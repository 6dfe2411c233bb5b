# The paper's generators at a size for one CPU core. With these settings, each learns to draw
# faces from about 1,300 portraits: see "What the models learn" in benchmarks/README.md.
# `imaganation init --images PHOTOS --model NAME` copies a model's settings into a new study.

gans:
  dcgan:
    variant: pytorch
    resolution: 32
    width: 16
    batch: 16
    flips: true
    learning_rate: 0.001
    average: 0.99
    images_shown: 60000
  # Its generator takes one step for every five batches, so it needs a far larger budget.
  wgan:
    resolution: 32
    width: 16
    batch: 16
    flips: true
    learning_rate: 0.0002
    average: 0.998
    images_shown: 1400000
  progan:
    resolution: 32
    start_resolution: 8
    width: 4
    batch: 16
    flips: true
    learning_rate: 0.004
    average: 0.99
    images_shown: 120000
  adagan:
    variant: pytorch
    resolution: 32
    width: 16
    batch: 16
    flips: true
    learning_rate: 0.001
    average: 0.99
    rounds: 3
    judge_epochs: 1
    images_shown: 120000

# CycleGAN. Copy this into a study's config, and add a `source`: see docs/translation.md.
translation:
  resolution: 32
  width: 16
  blocks: 3
  patch_layers: 2
  batch: 2
  learning_rate: 0.001
  images_shown: 12000
