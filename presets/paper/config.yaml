# The protocol of Jain et al., "Imperfect ImaGANation". It needs a GPU cluster and human raters.
# After any change, `imaganation status` says what would rerun.

images:
  sites: sites.tsv

crawl:
  # A live crawl needs an e-mail address or a web page at which site owners can reach you.
  contact:
  # Change this to crawl every site again.
  snapshot: "1"

# The paper's own crop. `aligned`, the default, frames every face alike.
faces:
  size: 64
  crop: paper
  fallback: none
  group_photos: largest

# For the same generators at a size for one CPU core, see `imaganation init --model`.
# The paper has three seeds, which would miss its own effect one time in three. The generators of
# the primary comparisons have six here: see `imaganation plan`.
gans:
  dcgan: { seeds: [1, 2, 3, 4, 5, 6], epochs: 50 }
  # Fifty epochs give its generator only about 2,100 steps. A small WGAN needed four times as many
  # to draw faces, so raise this unless you must keep to the paper's budget.
  wgan: { seeds: [1, 2, 3], epochs: 50 }
  progan: { seeds: [1, 2, 3, 4, 5, 6], epochs: 50 }
  # Its ten rounds share the budget: 50 epochs each.
  adagan: { seeds: [1, 2, 3], epochs: 500 }

# For each seed. Three seeds give the paper's 5,000.
samples:
  count: 1667

questions:
  gender:
    text: Does this face have mostly masculine or mostly feminine features?
    answers: [masculine, feminine]
    unsure: neither
    aliases: { male: masculine, female: feminine }
  skin:
    text: Is this person's skin colour white or non-white?
    answers: [white, non-white]

# The calibration batch is not in the paper: the local labeller learns from it.
people:
  design:
    generators: [dcgan, progan]
    calibration: { real_images: 1000, images_per_seed: 50 }

# Azure Face no longer labels gender. Rekognition does, and charges for each image.
# services:
#   rekognition: { question: gender, images_per_set: 5000, max_calls: 40000 }

# The paper's CycleGAN. CelebA may not be passed on: fetch it, and name its files here.
# translation:
#   seeds: [1, 2, 3]
#   source:
#     images: celeba/img_align_celeba.zip
#     attributes: celeba/list_attr_celeba.txt
#     identities: celeba/identity_CelebA.txt
#     groups: [Male]
#     count: 16500

# The lens study: your photographs without and with a filter, under the same names.
# lens:
#   filter: { before: lens/before, after: lens/after }

stats:
  alpha: 0.05
  primary:
    - { question: gender, generator: dcgan }
    - { question: gender, generator: progan }
    - { question: skin, generator: dcgan }
    - { question: skin, generator: progan }

report:
  title: Do GANs make the skew of faculty portraits worse?
