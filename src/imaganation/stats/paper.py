"""The test that Jain et al. use and what they report, to set beside a study's own results."""

import math
from collections.abc import Iterator
from typing import Literal

from scipy.special import ndtr

from imaganation.stats.results import TableRow

Count = tuple[int, int]
Alternative = Literal["less", "greater", "two-sided"]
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


def z_test(real: Count, generated: Count, alternative: Alternative) -> tuple[float, float]:
    """The paper's two-proportion z-test, with the pooled share's variance. A fall is positive."""
    share = (real[0] + generated[0]) / (real[1] + generated[1])
    if share in (0, 1):
        return 0.0, 1.0
    z = (real[0] / real[1] - generated[0] / generated[1]) / math.sqrt(
        share * (1 - share) * (1 / real[1] + 1 / generated[1])
    )
    return z, float(
        {"less": ndtr(-z), "greater": ndtr(z), "two-sided": 2 * ndtr(-abs(z))}[alternative]
    )


def paper_rows() -> Iterator[TableRow]:
    for generator, source, name, real, generated, printed in PRINTED:
        row: dict[str, object] = {
            "generator": generator,
            "source": source,
            "class": name,
            "printed_p": printed,
        }
        for side, (count, total) in ("real", real), ("generated", generated):
            row |= {f"{side}_count": count, f"{side}_total": total, f"{side}_share": count / total}
        z, z_p = min(
            (z_test(real, generated, way) for way in ("less", "greater")), key=lambda test: test[1]
        )
        yield row | {"z": z, "z_p": z_p}
