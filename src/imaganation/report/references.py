"""The works that the methods cite, by the words that cite them."""

from imaganation.report.blocks import Block, Bullets, Heading

WORKS = {
    "Angelopoulos et al. 2023": "Angelopoulos, A. N., Duchi, J. C. and Zrnic, T. (2023). PPI++: "
    "Efficient prediction-powered inference. arXiv:2311.01453.",
    "Arjovsky et al. 2017": "Arjovsky, M., Chintala, S. and Bottou, L. (2017). Wasserstein "
    "generative adversarial networks. ICML.",
    "Cochran 1977": "Cochran, W. G. (1977). Sampling Techniques, third edition. Wiley.",
    "Dalal and Triggs 2005": "Dalal, N. and Triggs, B. (2005). Histograms of oriented gradients "
    "for human detection. CVPR.",
    "Dawid and Skene 1979": "Dawid, A. P. and Skene, A. M. (1979). Maximum likelihood estimation "
    "of observer error-rates using the EM algorithm. Applied Statistics, 28(1), 20–28.",
    "Fieller 1954": "Fieller, E. C. (1954). Some problems in interval estimation. Journal of the "
    "Royal Statistical Society B, 16(2), 175–185.",
    "Holm 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65–70.",
    "Karras et al. 2018": "Karras, T., Aila, T., Laine, S. and Lehtinen, J. (2018). Progressive "
    "growing of GANs for improved quality, stability, and variation. ICLR.",
    "King 2009": "King, D. E. (2009). Dlib-ml: A machine learning toolkit. Journal of Machine "
    "Learning Research, 10, 1755–1758.",
    "Manski 1989": "Manski, C. F. (1989). Anatomy of the selection problem. Journal of Human "
    "Resources, 24(3), 343–360.",
    "Newcombe 1998": "Newcombe, R. G. (1998). Interval estimation for the difference between "
    "independent proportions: Comparison of eleven methods. Statistics in Medicine, 17, 873–890.",
    "Oquab et al. 2024": "Oquab, M. et al. (2024). DINOv2: Learning robust visual features "
    "without supervision. Transactions on Machine Learning Research.",
    "Radford et al. 2016": "Radford, A., Metz, L. and Chintala, S. (2016). Unsupervised "
    "representation learning with deep convolutional generative adversarial networks. ICLR.",
    "Rogan and Gladen 1978": "Rogan, W. J. and Gladen, B. (1978). Estimating prevalence from the "
    "results of a screening test. American Journal of Epidemiology, 107(1), 71–76.",
    "Schuirmann 1987": "Schuirmann, D. J. (1987). A comparison of the two one-sided tests "
    "procedure and the power approach for assessing the equivalence of average bioavailability. "
    "Journal of Pharmacokinetics and Biopharmaceutics, 15(6), 657–680.",
    "Tolstikhin et al. 2017": "Tolstikhin, I., Gelly, S., Bousquet, O., Simon-Gabriel, C.-J. and "
    "Schölkopf, B. (2017). AdaGAN: Boosting generative models. NeurIPS.",
    "Welch 1947": "Welch, B. L. (1947). The generalization of “Student's” problem when several "
    "different population variances are involved. Biometrika, 34, 28–35.",
    "Zhai et al. 2023": "Zhai, X., Mustafa, B., Kolesnikov, A. and Beyer, L. (2023). Sigmoid loss "
    "for language image pre-training. ICCV.",
}


def with_references(paragraph: str) -> list[Block]:
    cited = [work for words, work in WORKS.items() if words in paragraph]
    return [paragraph, Heading("References"), Bullets(cited)] if cited else [paragraph]
