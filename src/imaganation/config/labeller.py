"""The local labeller: features from a pretrained backbone, and a linear probe on them."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from imaganation.config.base import Settings, Unkeyed
from imaganation.config.metadata import LabelReading

# Raise the first when the same image and settings give other features, and the second when the
# same folder gives other crops in `audit` or under `external`.
FEATURES_VERSION = 2
NORMALISE_VERSION = 2
SIMPLE = "simple"
DINOV2 = "facebook/dinov2-small"
SIGLIP = "google/siglip-base-patch16-224"
PINNED = {
    SIGLIP: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    DINOV2: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
}
# The zero-shot labeller's words for how many people a whole picture shows. The detector alone would
# miss a person who is turned away, and the small faces of a crowd.
ANYONE = {
    "somebody": ["a photo of a person", "a photo of a person's face"],
    "nobody": ["a photo of an object", "a photo of an empty place", "a photo of an animal"],
    "several": ["a photo of a group of people", "a photo of a crowd"],
}
# Its words for each age. The answer is their mean, weighted by how well each fits the picture.
AGES = {
    str(age): [
        f"a photo of a {age} year old person",
        f"the face of a {age} year old",
        f"a portrait of a person aged {age}",
    ]
    for age in (2, *range(5, 85, 5))
}


class FeatureSettings(Settings):
    backbone: str = Field(SIGLIP, pattern=r"^(simple|[\w.-]+/[\w.-]+)$")
    """A vision model on the Hugging Face Hub, as `owner/name`, or `simple` for pooled colour and
    gradients, which need no download and suit drawn faces only. A model that also reads text, as
    the default does, answers questions zero-shot too."""

    revision: str | None = Field(None, pattern=r"^[0-9a-f]{40}$")
    """The model's full commit hash. Those of the default backbone and of `facebook/dinov2-small`
    are built in."""

    folder: str | None = Field(None, min_length=1)
    """A folder to load the model from, in place of the Hub. It holds `config.json`,
    `preprocessor_config.json` and the weights as safetensors."""

    size: int = Field(112, ge=28, le=1024)
    """The side in pixels at which the backbone sees each image. A model that also reads text is
    always given the size that it was trained at."""

    classifier: bool = False
    """Set this if the model is an image classifier. Its predictions then answer the question whose
    answers match its classes."""

    precision: Literal["auto", "int8", "float32"] = "auto"
    """The model's arithmetic, which is the same on every processor and GPU. `auto` is `int8` for
    the default model, where its accuracy has been measured, and `float32` for any other. `int8`
    is about twice as fast, and is open to any CLIP or SigLIP model."""

    @model_validator(mode="after")
    def _pinned(self) -> Self:
        if self.backbone == SIMPLE and (self.folder or self.revision or self.classifier):
            raise ValueError("`backbone: simple` loads no model: leave out `folder` and `revision`")
        if self.precision == "int8" and (self.backbone == SIMPLE or self.classifier):
            raise ValueError("`precision: int8` is for a CLIP or SigLIP model: leave it out")
        if self.downloads and self.commit is None:
            raise ValueError(
                f"give the commit hash of {self.backbone} as `revision`, so that the labels "
                "cannot change under the study"
            )
        return self

    @property
    def pace(self) -> float:
        """About the seconds that an image takes one slow core."""
        return {SIMPLE: 0.02, DINOV2: 0.08}.get(self.backbone, 0.4 if self.quantised else 0.65)

    @property
    def quantised(self) -> bool:
        measured = (self.backbone, self.commit, self.folder) == (SIGLIP, PINNED[SIGLIP], None)
        return self.precision == "int8" or (
            self.precision == "auto" and measured and not self.classifier
        )

    @property
    def downloads(self) -> bool:
        return self.backbone != SIMPLE and self.folder is None

    @property
    def commit(self) -> str | None:
        return self.revision or PINNED.get(self.backbone)


class ProbeSettings(Settings):
    folds: int = Field(5, ge=2, le=20)
    """The number of cross-fitting folds. One probe (a logistic regression on the backbone's
    features) is fitted for each fold. It learns from the other folds, and labels its own fold and
    an equal share of all other images."""

    penalty: float = Field(100.0, gt=0, le=1e6)
    """The L2 penalty on the weights of the standardised features; scikit-learn's 1/C."""

    min_labels: int = Field(10, ge=2, le=100_000)
    """The probe gives an answer only if it has at least this many labelled faces with that answer
    to learn from."""


class LabellerSettings(Settings):
    features: FeatureSettings = FeatureSettings()
    """What describes each image to the probe and to the quality measures."""

    probe: ProbeSettings = ProbeSettings()
    """The logistic regression that answers each question."""

    labels: Annotated[str | None, Unkeyed] = Field(None, min_length=1)
    """A table of your own classifier's labels or scores for the real and generated images."""

    reading: LabelReading = LabelReading()
    """How to read that table."""
