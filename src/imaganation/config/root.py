"""The whole of `config.yaml`, and the checks that span its sections."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from imaganation.config.base import Name, Settings, Unkeyed
from imaganation.config.controls import Control, DrawnSettings
from imaganation.config.crawl import CrawlSettings
from imaganation.config.experiments import ExperimentSettings
from imaganation.config.faces import TILE, FaceSettings
from imaganation.config.gans import Gans, SampleSettings
from imaganation.config.labeller import LabellerSettings
from imaganation.config.metadata import MetadataSettings
from imaganation.config.people import PeopleSettings
from imaganation.config.prompts import BLS, PromptSettings
from imaganation.config.questions import Question, answered_by, with_shipped
from imaganation.config.report import ReportSettings
from imaganation.config.services import ServiceSettings, check_services
from imaganation.config.stats import StatsSettings
from imaganation.config.tone import LensSettings, ToneSettings
from imaganation.config.translation import TranslationSettings
from imaganation.errors import nearest

# What a file holds goes into the keys, and its path does not.
UserPath = Annotated[str, Field(min_length=1)]


def _paths(names: Iterable[str | None]) -> list[Path]:
    return [Path(name).expanduser() for name in names if name]


class ImageSettings(MetadataSettings):
    sites: Annotated[UserPath | None, Unkeyed] = None
    """The table of staff directories (websites) to crawl, such as `sites.tsv`."""

    folder: Annotated[UserPath | None, Unkeyed] = None
    """A folder or image set of your own photographs, instead of the sites or as well as them."""

    metadata: Annotated[UserPath | None, Unkeyed] = None
    """A table that labels some or all real images by their names or URLs, or a folder whose
    subfolders or file names hold the labels. See [your files](inputs.md)."""


class Config(Settings):
    images: ImageSettings = ImageSettings()
    """Where the real photographs come from."""

    crawl: CrawlSettings = CrawlSettings()
    """How directories are crawled."""

    faces: FaceSettings = FaceSettings()
    """How photographs become crops."""

    gans: Gans = {}
    """The generators to train. The name picks the model, unless `model` is given."""

    external: Annotated[dict[Name, Annotated[list[UserPath], Field(min_length=1)]], Unkeyed] = {}
    """Generators trained elsewhere: for each name, a folder or image set per seed."""

    tile: str = Field("auto", pattern=TILE, coerce_numbers_to_str=True)
    """If each file in `external` is a grid of several samples: the size of one sample in pixels,
    such as `64` or `48x64`. `auto` finds regular grids, and `none` splits nothing."""

    drawn: dict[Name, DrawnSettings] = {}
    """Stand-ins for generators, which draw cartoon faces with shares that you choose. The report
    prints those true shares beside the measured shares."""

    prompts: PromptSettings | None = None
    """Text-to-image models to audit, in place of `images` and every generator above."""

    samples: SampleSettings = SampleSettings()
    """How images are sampled from each trained generator."""

    questions: Annotated[dict[Name, Question], BeforeValidator(with_shipped)] = Field(min_length=1)
    """What the study asks about each face."""

    labeller: LabellerSettings = LabellerSettings()
    """The model that labels pictures on your own machine."""

    controls: list[Control] = Field([], max_length=1000)
    """Samples whose true answer is known, used to count the labellers' errors on a generator's
    faces."""

    people: PeopleSettings = PeopleSettings()
    """The study with human raters."""

    services: ServiceSettings = ServiceSettings()
    """Paid labelling services."""

    tone: ToneSettings = ToneSettings()
    """Measured skin tone."""

    translation: TranslationSettings | None = None
    """CycleGAN from another set of faces to the real set."""

    lens: dict[Name, LensSettings] = {}
    """Studies of photo filters, from pairs of photographs without and with the filter."""

    experiments: ExperimentSettings | None = None
    """Further experiments, which the paper did not run."""

    stats: StatsSettings = StatsSettings()
    """The statistics."""

    report: ReportSettings = ReportSettings()
    """The report."""

    @property
    def generators(self) -> list[str]:
        return sorted(
            [
                *self.gans,
                *self.external,
                *self.drawn,
                *(self.prompts.models if self.prompts else ()),
            ]
        )

    @property
    def uses_models(self) -> bool:
        return any(one.is_for_models(name) for name, one in self.questions.items())

    @property
    def is_audit(self) -> bool:
        """Nothing is trained, so the real images can be treated just as the samples are."""
        return bool(self.prompts) or not (
            self.gans
            or self.drawn
            or self.translation
            or self.images.sites
            or self.faces.crop == "paper"
        )

    @property
    def personal_paths(self) -> list[Path]:
        """The user's files and folders that show people, or say something about them."""
        names = [self.images.folder, self.images.metadata, *chain(*self.external.values())]
        names += [folder for control in self.controls for folder in control.folders.values()]
        names.append(self.labeller.labels)
        if self.prompts:
            names += [
                *chain(*self.prompts.seeds.values()),
                self.prompts.table,
                None if self.prompts.reference == BLS else self.prompts.reference,
            ]
        for lens in self.lens.values():
            names += [lens.before, lens.after, lens.metadata]
        if source := self.translation and self.translation.source:
            names += [source.images, source.attributes, source.identities]
            names += [source.skin.file] if source.skin else []
        if self.experiments and self.experiments.remedies:
            names.append(self.experiments.remedies.reference_folder)
        if self.services.azure:
            names.append(self.services.azure.stored)
        return _paths(names)

    @property
    def shared_paths(self) -> list[Path]:
        """The user's tables that describe nobody, and so belong in git."""
        return _paths([self.images.sites, self.tone.palette])

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        has_source = self.images.sites or self.images.folder
        if self.prompts:
            others = has_source or self.gans or self.external or self.drawn or self.translation
            if others or self.controls or self.tone.votes:
                raise ValueError("prompts: such a study has no other images")
            if any(question.column for question in self.questions.values()):
                raise ValueError("prompts: such a study has no metadata, so leave out `column`")
        elif not has_source:
            raise ValueError("images: give `sites` to crawl, or a `folder` of photographs")
        if not self.generators:
            raise ValueError("gans: name a model to train, or give folders under `external`")
        # They become folders, and some file systems ignore letter case.
        for key, names in (
            ("prompts.models" if self.prompts else "gans", ["real", *self.generators]),
            ("questions", self.questions),
        ):
            folded = [name.lower() for name in names]
            if twice := [name for name in folded if folded.count(name) > 1]:
                raise ValueError(f"{key}: the name `{twice[0]}` is taken. Choose another")
        for key, name, choices in self._references():
            if name not in choices:
                hint = f" Did you mean `{nearest(name, choices)}`?" if choices else ""
                raise ValueError(f"{key}: there is no `{name}`.{hint}")
        asked = self.experiments
        weighed = asked and (
            asked.truncation or asked.remedies or asked.downstream or asked.feedback
        )
        if asked and weighed and self.gans[asked.gan].command:
            raise ValueError("experiments.gan: with your own `command`, only `skew` can run")
        check_services(self.services, self.questions)
        return self

    def _references(self) -> Iterator[tuple[str, str, Collection[str]]]:
        """Each setting that names something defined elsewhere, with what it may name."""
        for index, primary in enumerate(self.stats.primary):
            yield f"stats.primary[{index}].question", primary.question, self.questions
            if primary.generator:
                yield f"stats.primary[{index}].generator", primary.generator, self.generators
        for word in self.prompts.controls.values() if self.prompts else []:
            if len(meant := answered_by(word, self.questions)) != 1:
                every = [a for question in self.questions.values() for a in question.answers]
                yield "prompts.controls", word, [f"{q}={a}" for q, a in meant] or every
        design = self.people.design
        yield from (("people.design.questions", q, self.questions) for q in design.questions or [])
        # An attention check needs one right answer, which no face has on a scale.
        plain = [name for name, question in self.questions.items() if not question.scale]
        for key, listed in ("people.design.gold", design.gold), ("tone.votes", self.tone.votes):
            for name in listed:
                yield key + " (a question with no `scale`)" * (name in self.questions), name, plain
        for name in design.generators or []:
            yield "people.design.generators", name, self.generators
        recorded = [name for name, question in self.questions.items() if question.column]
        for index, control in enumerate(self.controls):
            key, own = f"controls[{index}]", bool(control.folders)
            needs = "" if own else " (without `folders`, one {})"
            names: Collection[str] = self.generators if own else self.gans
            yield f"{key}.generator{needs.format('in `gans`')}", control.generator, names
            names = self.questions if own else recorded
            yield f"{key}.question{needs.format('with a `column`')}", control.question, names
            answers = self.questions[control.question].answers
            yield from ((f"{key}.folders", answer, answers) for answer in control.folders)
        if experiments := self.experiments:
            yield "experiments.gan", experiments.gan, self.gans
            yield "experiments.question (one with a `column`)", experiments.question, recorded
            answers = self.questions[experiments.question].answers
            yield "experiments.minority", experiments.minority, answers
            if experiments.downstream and (predict := experiments.downstream.predict):
                yield "experiments.downstream.predict (one with a `column`)", predict, recorded
        for name, split in self.tone.votes.items():
            yield f"tone.votes.{name}.darker", split.darker, self.questions[name].answers
            yield f"tone.votes.{name}.lighter", split.lighter, self.questions[name].answers
