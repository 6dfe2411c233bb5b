"""The sets that the experiments train on."""

from pathlib import Path

from PIL import Image

from imaganation.errors import InputError
from imaganation.experiments.labelled import Minority, copy_subset
from imaganation.files import digest
from imaganation.imageset import Entry, choose, read_images, read_index, read_info, write_set


def hold_out(real: Path, share: float, pool: Path, unseen: Path) -> None:
    """Each image goes by the hash of its own id, so that adding others never moves it."""
    ids = set(read_index(real)["id"])
    held = {id for id in ids if int(digest("held out", id)[:8], 16) < share * 16**8}
    if not held or held == ids:
        raise InputError(
            f"experiments.held_out: holding out {share:g} of {len(ids)} images leaves none to "
            "train on, or none to test on. Change the share, or add images."
        )
    copy_subset(real, ids - held, pool)
    copy_subset(real, held, unseen)


def skewed_set(
    real: Path, minority: Minority, share: float, size: int | list[float], out: Path
) -> None:
    """`size` is a number of images, or the shares that must all be possible at one size."""
    count = size if isinstance(size, int) else minority.largest(real, size)
    copy_subset(real, minority.draw(real, share, count, "experiments.skew.size"), out)


def feedback_set(pool: Path, trained: Path, real_share: float, out: Path) -> None:
    """A set as large as `pool`: `real_share` of it real, the rest from the generator `trained`."""
    from imaganation.gans.sampling import sample
    from imaganation.gans.weights import read_weights

    weights, ids = read_weights(trained / "weights.pt"), read_index(pool)["id"]
    real = set(choose(ids, round(real_share * len(ids)), ("feedback", weights.seed)))
    size = next(read_images(pool)).image().size
    with write_set(out, info=read_info(pool)) as writer:
        for entry in read_images(pool):
            if entry.id in real:
                writer.add(entry)
        # Latents of their own, so that the samples which are measured are not also trained on.
        name = f"{weights.seed}-fed"
        for index, pixels in enumerate(sample(weights.generator(), name, len(ids) - len(real))):
            image = Image.fromarray(pixels).resize(size, Image.Resampling.LANCZOS)
            writer.add(Entry.of(f"{name}-{index:06}", image))
