# The demo study: drawn faces, a made-up university and simulated raters.
# After any change, `imaganation status` says what would rerun.

images:
  sites: sites.tsv

# Small enough for a laptop. For photographs, start from `width: 32`, `batch: 32` and
# `images_shown: 100000`, with the default learning rate.
gans:
  dcgan:
    seeds: [1, 2, 3]
    variant: pytorch
    resolution: 32
    width: 16
    batch: 16
    images_shown: 11000
    learning_rate: 0.001
    average: 0.99
    flips: true

# A made-up generator whose truth is known: it draws long hair a fifth as often as the university
# has it, and darker skin just as often.
drawn:
  made-up: { long_hair: 0.04, seeds: 5, count: 150 }

samples:
  count: 200
  snapshot_count: 50

questions:
  hair:
    text: Is this drawn person's hair short or long?
    answers: [short, long]
    column: hair
  skin:
    text: Is this drawn person's skin lighter or darker?
    answers: [lighter, darker]
    column: skin
    fit_on: people

labeller:
  features:
    backbone: simple

people:
  design:
    real_images: 100
    images_per_seed: 50
    raters: 7
    real_raters: 7
    mix: true
    calibration: { real_images: 200, images_per_seed: 30 }
  simulate: {}

# Measured skin tone also votes on the question that the raters answer.
tone:
  votes:
    skin: { at: 60 }

# A very small CycleGAN, from a balanced set of drawn faces to the university's.
translation:
  source: { drawn: 320, count: 200, held_out: 40, groups: [hair] }
  seeds: [1, 2, 3]
  resolution: 32
  width: 8
  blocks: 2
  patch_layers: 2
  batch: 2
  learning_rate: 0.002
  images_shown: 500

# A made-up filter whose effect is known. For a real one, give `before` and `after` folders.
lens:
  made-up: { drawn: lightens-darker }

stats:
  alpha: 0.05
  primary:
    - question: hair
    - question: skin

report:
  title: Does a small DCGAN make the skew of drawn faces worse?
