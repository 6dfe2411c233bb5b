"""The study with human raters: its design, the rating page and how votes are merged."""

from typing import Annotated, Literal

from pydantic import Field

from imaganation.config.base import Settings, Unkeyed

Method = Literal["majority", "dawid-skene"]

CONSENT = """\
You will see a series of small pictures of faces and answer one question about each. We ask how \
a face looks to you, not who the person is.

We store your answers and your participant ID. Results are published without that ID.

Taking part is voluntary. You can stop at any time by closing this page; the answers of an \
unfinished series are not used. Please do not save or share the pictures."""


class CalibrationSettings(Settings):
    """More images with few votes each, for the local labeller to learn from."""

    real_images: int = Field(default=0, ge=0, le=100_000)
    """Real images to rate beyond those of the main study."""

    images_per_seed: int = Field(default=0, ge=0, le=100_000)
    """Further samples to rate from each seed of every generator."""

    raters: int = Field(default=3, ge=1, le=1000)
    """Valid raters wanted for each of these images."""


class DesignSettings(Settings):
    """Which images are rated, in which batches, by how many people."""

    questions: list[str] | None = Field(default=None, min_length=1)
    """The questions that raters are asked. Without a list, all of them."""

    generators: list[str] | None = None
    """The generators in the main study. Without a list, all of them."""

    real_images: int = Field(default=50, ge=0, le=100_000)
    """Real images in the main study."""

    images_per_seed: int = Field(default=50, ge=0, le=100_000)
    """Samples from each seed in the main study."""

    raters: int = Field(default=30, ge=1, le=1000)
    """Valid raters wanted for each generated image."""

    real_raters: int = Field(default=25, ge=1, le=1000)
    """Valid raters wanted for each real image."""

    batch_size: int = Field(default=50, ge=1, le=1000)
    """The most images in one rater's batch, not counting gold checks."""

    mix: bool = True
    """Mix pictures from every set evenly into every rater's batch. Without this a rater sees one
    set, as in the paper, and the intervals widen to allow for raters who differ."""

    gold_checks: int = Field(default=2, ge=0, le=20)
    """How many attention checks (items with a known answer) each batch has."""

    gold: dict[str, dict[str, str]] = Field(default={})
    """Easy real images to use as gold checks, as `question: {image id: answer}`. Where there are
    too few, cards that say which answer to choose make up the number."""

    calibration: CalibrationSettings = CalibrationSettings()
    """The calibration batch, which is empty unless its counts are set."""

    seed: int = Field(default=0, ge=0)
    """Seed for choosing the images."""


class PageSettings(Settings):
    """The rating page that `imaganation annotate` serves."""

    title: str = Field(default="Picture rating study", min_length=1, max_length=200)
    """The heading of the consent page."""

    consent: str = Field(default=CONSENT, min_length=1, max_length=50_000)
    """What raters agree to, as plain text with a blank line between paragraphs."""

    contact: str | None = Field(default=None, min_length=1, max_length=200)
    """Whom raters can write to, such as an e-mail address. Notices and the last page show it."""

    completion_code: str | None = Field(default=None, pattern=r"^[A-Za-z0-9]{1,64}$")
    """Prolific's completion code. With one, raters are sent back to Prolific at the end."""

    study_id: str | None = Field(default=None, min_length=1, max_length=64)
    """Admit only links whose `STUDY_ID` parameter has this value."""

    abandon_minutes: float = Field(default=30.0, gt=0, le=100_000)
    """Minutes without an answer after which a rater's slot is handed out again."""

    batches_per_rater: int = Field(default=1, ge=1, le=100_000)
    """How many batches one person may rate. Raise it when a few colleagues do all the rating."""


class MergeSettings(Settings):
    """From votes to one label per image."""

    method: Method = "majority"
    """`majority`, or `dawid-skene`, which weighs each rater by their estimated errors."""

    min_gold: float = Field(default=0.75, ge=0, le=1)
    """The share of their gold checks that a rater must get right for their votes to count. At 0.75,
    one slip is forgiven for every four checks."""


class SimulateSettings(Settings):
    """Simulated raters for the demo's drawn faces. Their votes are marked as simulated."""

    error: float = Field(default=0.05, ge=0, le=1)
    """How often an attentive simulated rater picks another answer, or "can't tell"."""

    careless: float = Field(default=0.1, ge=0, le=0.9)
    """The share of simulated raters who answer at random, gold checks included."""

    seed: int = Field(default=0, ge=0)
    """The random seed for the simulated answers."""


class PeopleSettings(Settings):
    design: DesignSettings = DesignSettings()
    """Which images are rated, and by how many people."""

    page: Annotated[PageSettings, Unkeyed] = PageSettings()
    """The rating page."""

    merge: MergeSettings = MergeSettings()
    """How votes become labels."""

    simulate: SimulateSettings | None = None
    """Add simulated raters. Only the demo's questions, `hair` and `skin`, can be simulated."""
