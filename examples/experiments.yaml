# All five experiments on the demo's drawn faces. They train 24 more generators like the demo's.
#
#   imaganation run --configfile examples/experiments.yaml
#
# In a study of your own, put the `experiments` section into config.yaml.

samples:
  count: 1000

experiments:
  question: hair
  minority: long
  gan: dcgan
  skew: { shares: [0.05, 0.2, 0.5] }
  truncation: { values: [0.5, 1] }
  remedies: { target: 0.5 }
  downstream: { predict: skin }
  feedback: { generations: 3, real_share: 0.25 }
