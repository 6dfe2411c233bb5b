"""Crawls, crops, the real set and its metadata."""

from dataclasses import dataclass

from imaganation.errors import InputError, nearest
from imaganation.exclusions import Exclusions
from imaganation.study.config.faces import FACES_VERSION
from imaganation.study.config.sites import Site, read_sites
from imaganation.study.plan.planner import Planner, only, user_file, user_folder, without
from imaganation.study.steps import Made, Step

FOLDER = "folder"
# Raise it when the same metadata would give other votes.
RECORDS_VERSION = 1
# These only decide between crops, so changing one crops nothing again.
GATHERING = ("duplicates", "placeholder_uses")


@dataclass(frozen=True)
class Real:
    crawls: list[Step]
    gathered: Step
    record: Step

    @property
    def images(self) -> Made:
        return self.gathered / "images.parquet"


def add_real_set(planner: Planner) -> Real:
    config = planner.config
    sites = _sites(planner)
    crawls = {site.name: _add_crawl(planner, site) for site in sites}
    faces = {"faces": without(config.faces, *GATHERING)}
    crops = {
        name: planner.add(
            "crop",
            f"images/crops/{name}",
            version=FACES_VERSION,
            settings=faces,
            images=crawl / "images.parquet",
        )
        for name, crawl in crawls.items()
    }
    origins = [crawl / "images.parquet" for crawl in crawls.values()]
    if config.images.folder:
        if FOLDER in crops:
            raise InputError(
                f"{config.images.sites}: the name `{FOLDER}` is taken by images.folder."
            )
        crops[FOLDER] = add_folder_crops(planner, FOLDER, "images.folder", config.images.folder)
        origins.append(crops[FOLDER] / "crops.parquet")
    gathered = planner.add(
        "gather",
        "images/real",
        version=FACES_VERSION,
        settings={"faces": config.faces, **_exclusions()},
        parts={name: [s / "crops.parquet", s / "outcomes.parquet"] for name, s in crops.items()},
    )
    metadata = config.images.metadata
    recorded = {
        name: only(question, "answers", "unsure", "aliases", "column")
        for name, question in config.questions.items()
        if question.column
    }
    truth = [crawls[site.name].folder for site in sites if site.url.startswith("demo:")]
    if recorded and not (metadata or truth):
        name = next(iter(recorded))
        raise InputError(f"questions.{name}.column: there is no `images.metadata` to read it from.")
    record = planner.add(
        "record_votes",
        "labels/record",
        # Experiments train on sets drawn by these votes, and a clone cannot make them again.
        version=RECORDS_VERSION,
        settings={"questions": recorded},
        supplied={"metadata": [user_file("images.metadata", metadata)] if metadata else []},
        real=gathered / "images.parquet",
        origins=origins,
        truth=truth,
    )
    return Real(list(crawls.values()), gathered, record)


def add_folder_crops(planner: Planner, name: str, key: str, folder: str) -> Step:
    """Crop the photographs in the folder that the setting `key` names."""
    return planner.add(
        "crop",
        f"images/crops/{name}",
        version=FACES_VERSION,
        settings={"faces": without(planner.config.faces, *GATHERING), **_exclusions()},
        supplied={"folder": [user_folder(key, folder)]},
    )


def _exclusions() -> dict[str, list[str] | None]:
    return {"exclusions": sorted(Exclusions.read().ids) or None}


def _sites(planner: Planner) -> list[Site]:
    sheet, skip = planner.config.images.sites, planner.config.crawl.skip
    sites = (
        {site.name: site for site in read_sites(user_file("images.sites", sheet))} if sheet else {}
    )
    for name in skip:
        if name not in sites:
            hint = f" Did you mean `{nearest(name, sites)}`?" if sites else ""
            raise InputError(f"crawl.skip: there is no site `{name}`.{hint}")
    if set(sites) <= set(skip) and not planner.config.images.folder:
        raise InputError("crawl.skip: every site is skipped, which leaves no images.")
    return [sites[name] for name in sorted(sites) if name not in skip]


def _add_crawl(planner: Planner, site: Site) -> Step:
    """The web moves on, so no change of code crawls again: only the user asks for that."""
    settings = {f"sites.{site.name}": site, "crawl": planner.config.crawl}
    return planner.add("crawl", f"crawls/{site.name}", version="frozen", settings=settings)
