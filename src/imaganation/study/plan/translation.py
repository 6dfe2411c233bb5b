"""The source domain, a CycleGAN per seed, and the held-out translations."""

from pathlib import Path

from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.study.config.faces import FACES_VERSION
from imaganation.study.config.tone import TONE_VERSION
from imaganation.study.config.translation import CYCLEGAN_VERSION, SOURCE_VERSION, SourceSettings
from imaganation.study.plan.generators import PlannedArm
from imaganation.study.plan.images import Real
from imaganation.study.plan.labels import Labels
from imaganation.study.plan.planner import Planner, only, user_file
from imaganation.study.plan.tone import CROPPING, add_paired, add_tones, palette_of
from imaganation.study.steps import Made


def add_translation(
    planner: Planner, real: Real, arms: list[PlannedArm], labels: Labels
) -> list[Made]:
    config = planner.config
    settings = config.translation
    if settings is None:
        return []
    source = planner.add(
        "source",
        "images/source",
        version=f"{SOURCE_VERSION}.{FACES_VERSION}.{TONE_VERSION}",
        settings={
            "translation.source": settings.source,
            "faces": only(config.faces, *CROPPING, "fallback", "search_side"),
            "tone": only(config.tone, *["split"] * (settings.source.skin is None)),
            "exclusions": sorted(Exclusions.read().ids) or None,
        },
        supplied=_supplied(settings.source),
        real=None if settings.source.count else real.images,
    )
    trained = {
        str(seed): planner.add(
            "train_cyclegan",
            f"gans/translation/cyclegan/seed-{seed}",
            version=CYCLEGAN_VERSION,
            settings={"translation": settings, "seed": seed},
            source=source.folder,
            images=real.images,
        ).folder
        for seed in sorted(settings.seeds)
    }
    translated = planner.add(
        "translate",
        "images/translated",
        supplied=palette_of(planner),
        source=source.folder,
        trained=trained,
        tones=add_tones(planner, arms[0]),
    )
    return add_paired(planner, "translation", translated, real, arms, labels)


def _supplied(source: SourceSettings) -> dict[str, list[Path]]:
    tables = {
        "attributes": source.attributes,
        "identities": source.identities,
        "skin.file": source.skin.file if source.skin else None,
    }
    supplied = {
        key: [user_file(f"translation.source.{key}", name)] for key, name in tables.items() if name
    }
    if source.images:
        images = Path(source.images).expanduser()
        if not images.exists():
            raise InputError(f"translation.source.images: there is no folder or file {images}.")
        supplied["images"] = [images]
    return supplied
