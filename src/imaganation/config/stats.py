"""Settings of the statistics."""

from pydantic import Field

from imaganation.config.base import Settings


class Primary(Settings):
    """Comparisons that the study was set up to test."""

    question: str
    """The name of a question."""

    generator: str | None = None
    """The name of a generator. Without one, each generator counts as a comparison."""

    source: str | None = None
    """A `source` of comparison.csv. Without one, the best that the study has."""


class StatsSettings(Settings):
    alpha: float = Field(0.05, gt=0, lt=0.5)
    """The significance level: the accepted rate of false alarms. Intervals have confidence 1 −
    alpha."""

    margin: float | None = Field(None, gt=0, lt=1)
    """The largest shift that counts as "preserved", as a share (0.02 is two points).

    Without one, a fifth of the minority's share of the real images.
    """

    primary: list[Primary] = Field([], max_length=1000)
    """The comparisons that Holm's correction covers. All others are marked exploratory."""

    real_is_population: bool = False
    """Treat the real images as the whole population, not as a sample from a larger one. If every
    real image is labelled, their shares then have no sampling error."""

    min_face_rate: float = Field(0.5, ge=0, le=1)
    """A generator gets no verdict if a face is found in less than this share of its samples."""

    min_count: int = Field(10, ge=2)
    """The fewest images needed to correct for a labeller's errors, to report on a pair of answers,
    or to count an answer as the minority when there are more than two answers."""

    planted: float = Field(0.75, gt=0, le=1)
    """The share of the minority's images that is removed on purpose from half of the real set, to
    check that the labels can reveal a known change."""
