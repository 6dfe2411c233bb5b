"""How wide a shift's interval is, from the numbers of images alone."""

from collections.abc import Sequence

from imaganation.stats.shift import Mean, Share, Shift


def blind_half_width(
    real: float, seeds: Sequence[float], alpha: float, variance: float = 0
) -> float | None:
    """At shares of one half, where it is widest, so that it gives no share away.

    `variance` is what raters add to each label. None while a side has no image.
    """
    sizes = [size for size in seeds if size >= 1]
    if real < 1 or not sizes:
        return None
    kept = 0.25 / (0.25 + variance)
    generated = Mean.of([Share(0.5, size * kept) for size in sizes])
    low, high = Shift(Share(0.5, real * kept), generated).interval(alpha)
    return (high - low) / 2
