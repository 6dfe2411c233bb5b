"""Experiments that go past the paper. Each is off unless it has a section."""

from typing import Annotated, Literal

from pydantic import Field

from imaganation.config.base import Settings

# Raise it when the training sets, weights, resampled sets or classifiers would come out otherwise.
EXPERIMENTS_VERSION = 1
Remedy = Literal["balanced", "importance", "resample"]
Part = Annotated[float, Field(gt=0, lt=1)]


class SkewSettings(Settings):
    shares: list[Part] = Field([0.05, 0.1, 0.2, 0.35, 0.5], min_length=1, max_length=100)
    """The minority's share of each training set."""

    size: int | None = Field(None, ge=2)
    """The number of images in each training set. The default is the largest size that is possible
    for every share, so adding a share can then change the other sets."""


class TruncationSettings(Settings):
    values: list[Annotated[float, Field(gt=0, le=10)]] = Field(
        [0.5, 1, 1.5], min_length=1, max_length=100
    )
    """The truncations to sample the study's own generators at, as in `samples.truncation`."""


class RemedySettings(Settings):
    methods: list[Remedy] = Field(["balanced", "importance", "resample"], min_length=1)
    """The remedies to set beside plain training."""

    target: Part = 0.5
    """The share that the minority should have in the output."""

    reference_size: int = Field(100, ge=10)
    """For `importance`: how many real images, drawn at the target share, stand in for an
    unlabelled reference set."""

    reference_folder: str | None = Field(None, min_length=1)
    """For `importance`: your own unlabelled photographs at about the target share, instead."""

    doubtful_share: float = Field(0.25, ge=0, le=0.9)
    """For `resample`: the share of the samples in each class that is skipped because the classifier
    that sorts them is least sure of them. Most of its errors, and most ambiguous faces, are among
    those samples."""


class DownstreamSettings(Settings):
    predict: str | None = None
    """The question that the classifier answers. Without one, the experiments' own question."""

    remedy: Remedy = "balanced"
    """The remedy whose samples are tried beside the plain ones."""

    steps: int = Field(400, ge=1, le=1_000_000)
    """Training steps of each classifier, with 64 images a step."""


class FeedbackSettings(Settings):
    generations: int = Field(4, ge=2, le=100)
    """How many generators follow one another. The first learns from real images alone."""

    real_share: float = Field(0.25, ge=0, lt=1)
    """The share of real images in each later training set."""


class ExperimentSettings(Settings):
    question: str
    """The question whose minority is followed. The metadata must answer it: it needs a `column`."""

    minority: str
    """The answer that is the minority."""

    gan: str
    """The entry of `gans` whose settings and seeds every experiment uses."""

    held_out: Part = 0.25
    """The share of the real images that the remedies, the classifiers and the feedback loop never
    train on. The classifiers are tested on these."""

    skew: SkewSettings | None = None
    """Train on sets of one size and several skews."""

    truncation: TruncationSettings | None = None
    """Follow share and quality over truncations and over a run's snapshots."""

    remedies: RemedySettings | None = None
    """Try ways of reaching a target share."""

    downstream: DownstreamSettings | None = None
    """Measure what generated training data does to a classifier, by group."""

    feedback: FeedbackSettings | None = None
    """Train each generation on the samples of the last."""
