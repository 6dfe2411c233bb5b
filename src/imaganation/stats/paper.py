"""What Jain et al. report, to set beside a study's own results."""

from collections.abc import Iterator
from typing import Any

from imaganation.stats.counts import z_test

# The paper prints shares and p-values. The counts are inferred from its stated sample sizes.
# Generator, source, class, real count, generated count, printed p.
PRINTED = [
    ("DCGAN", "people", "feminine", (10, 50), (10, 150), 0.0032),
    ("DCGAN", "people", "non-white", (12, 50), (2, 150), 2.7e-8),
    ("ProGAN", "people", "non-white", (12, 50), (17, 150), 1.05e-3),
    ("DCGAN", "Azure", "female", (825, 5000), (590, 5000), 3.2e-6),
    ("ProGAN", "Azure", "female", (825, 5000), (740, 5000), 0.09008),
    ("AdaGAN", "Azure", "female", (825, 5000), (195, 5000), None),
    ("AdaGAN", "Azure", "can't tell", (155, 5000), (590, 5000), 3.0e-53),
]


def paper_rows() -> Iterator[dict[str, Any]]:
    for generator, source, name, real, generated, printed in PRINTED:
        real_share, generated_share = (count / total for count, total in (real, generated))
        z, z_p = z_test(real, generated, "less" if generated_share < real_share else "greater")
        yield {
            "generator": generator,
            "source": source,
            "class": name,
            "real_count": real[0],
            "real_total": real[1],
            "generated_count": generated[0],
            "generated_total": generated[1],
            "real_share": real_share,
            "generated_share": generated_share,
            "printed_p": printed,
            "z": z,
            "z_p": z_p,
        }
