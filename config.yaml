# The demo study: drawn faces, a made-up university and simulated raters.
# After any change, `imaganation status` says what would rerun.

images:
  sites: sites.tsv

# Small enough for a laptop. For photographs, start from `width: 32` and `images_shown: 100000`.
gans:
  dcgan:
    seeds: [1, 2, 3]
    variant: pytorch
    width: 16
    batch: 32
    images_shown: 16000
    flips: true

samples:
  count: 500
  snapshot_count: 100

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

stats:
  alpha: 0.05
  primary:
    - question: hair
    - question: skin

report:
  title: Does a small DCGAN make the skew of drawn faces worse?
