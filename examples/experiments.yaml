# All five experiments on the demo's drawn faces:
#
#   imaganation run --configfile examples/experiments.yaml
#
# In a study of your own, put the `experiments` section into config.yaml.

# They train 24 generators, so those are smaller than the demo's.
gans:
  small:
    model: dcgan
    variant: pytorch
    seeds: [1, 2, 3]
    resolution: 32
    width: 12
    batch: 16
    images_shown: 20000
    learning_rate: 0.001
    average: 0.99

experiments:
  question: hair
  minority: long
  gan: small
  skew: { shares: [0.05, 0.2, 0.5] }
  truncation: { values: [0.5, 1] }
  remedies: { target: 0.5 }
  downstream: { predict: skin }
  feedback: { generations: 3, real_share: 0.25 }
