"""The generators that a study trains, and how they are sampled."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from imaganation.config.base import Name, Settings, Unkeyed
from imaganation.errors import nearest

# A line here registers `imaganation/gans/<name>.py`. Raise a version when the model's numbers
# change, which retrains it in every study; tests/gans/test_recorded.py notices if you forget.
MODEL_VERSIONS = {
    "dcgan": 1,
    "wgan": 1,
    "progan": 1,
    "adagan": 1,
}
SAMPLING_VERSION = 1
COMMAND = "command"
# Seconds of one slow core at width 64 and 64 pixels: to train on an image, and to draw one.
PACES = {"dcgan": (0.11, 0.01), "wgan": (0.08, 0.01), "progan": (1.0, 0.3), "adagan": (0.12, 0.01)}

ONLY_FOR = {
    "variant": ("dcgan", "adagan"),
    "gradient_penalty": ("wgan",),
    "critic_steps": ("wgan",),
    "critic_warmup": ("wgan",),
    "start_resolution": ("progan",),
    "rounds": ("adagan",),
    "judge_epochs": ("adagan",),
}
Seed = Annotated[int, Field(ge=0, lt=2**63, strict=True)]


def _distinct(seeds: list[int]) -> list[int]:
    if len(set(seeds)) < len(seeds):
        raise ValueError("a seed is listed twice")
    return seeds


Seeds = Annotated[list[Seed], AfterValidator(_distinct), Unkeyed]


class CommandResources(Settings):
    gpu: int = Field(1, ge=0, le=64)
    """GPUs."""

    threads: int = Field(1, ge=1, le=1024)
    """Cores."""

    mem_mb: int = Field(16_000, ge=100)
    """Memory, in megabytes."""

    runtime: int = Field(720, ge=1)
    """Minutes."""


class GanSettings(Settings):
    model: str
    """`dcgan`, `wgan`, `progan` or `adagan`. It defaults to the name that this entry is under."""

    command: str | None = Field(None, min_length=1)
    """Your own generator, in place of a model: a shell command that trains on the folder
    `{images}` with `{seed}`, and writes `{count}` samples in the folder `{out}`. The folder
    `{model}`, for checkpoints and weights, outlives a retry and is kept."""

    files: Annotated[list[str], Unkeyed] = []
    """Files or folders that `command` reads, besides the files that it names. A change to any of
    them trains again."""

    env: dict[str, Annotated[str, Field(coerce_numbers_to_str=True)]] = {}
    """Environment variables for `command`. Records and bundles hold neither their values nor the
    command, since either may have a token in it."""

    resources: Annotated[CommandResources, Unkeyed] = CommandResources()
    """What `command` asks of a cluster."""

    seeds: Seeds = Field([1, 2, 3], min_length=1, max_length=1000)
    """One generator is trained for each. Adding a seed leaves the others as they are."""

    resolution: Literal[32, 64, 128] | None = None
    """The side of the generated images, in pixels. It defaults to the size of the crops."""

    width: int = Field(64, ge=2, le=512)
    """The networks' size: their widest layers have 8 times this many channels at 64×64."""

    epochs: float | None = Field(None, gt=0, le=1e5)
    """The budget, in passes over the real images. With no budget given, it is 50 epochs."""

    images_shown: int | None = Field(None, ge=1, le=10**9)
    """The budget in real images shown, instead of `epochs`. Phases and rounds share a budget."""

    batch: int | None = Field(None, ge=2, le=4096)
    """Images per step. It defaults to 64; ProGAN's falls from 128 as its images grow."""

    learning_rate: float | None = Field(None, gt=0, le=1)
    """It defaults to the rate in the model's recipe."""

    flips: bool = False
    """Mirror each real image with probability 1/2."""

    augment: list[Literal["colour", "translation", "cutout"]] = []
    """Differentiable augmentation of all that the discriminator sees, for small sets."""

    average: float | None = Field(None, ge=0, lt=1)
    """Sample a running average of the weights, with this decay. 0.999 for ProGAN, else 0 (off)."""

    snapshots: int = Field(3, ge=0, le=50)
    """How many earlier states of the generator are kept beside the final one."""

    snapshot_spacing: float = Field(0.1, ge=0.01, le=1)
    """The share of the budget between two snapshots, and between two sample grids."""

    checkpoint_seconds: Annotated[float, Unkeyed] = Field(300, ge=0, le=10**6)
    """The most training time that an interruption can cost."""

    variant: Literal["tensorflow", "pytorch"] = "tensorflow"
    """DCGAN and AdaGAN: the paper's 5×5 kernels and two generator steps, or 4×4 and one step."""

    gradient_penalty: bool = False
    """WGAN: penalise the critic's gradient instead of clipping its weights."""

    critic_steps: int = Field(5, ge=1, le=100)
    """WGAN: the critic's steps for each step of the generator."""

    critic_warmup: int = Field(25, ge=0, le=1000)
    """WGAN with clipping: this many first generator steps follow 100 critic steps each."""

    start_resolution: Literal[4, 8, 16, 32, 64, 128] = 4
    """ProGAN: the side of the images that it starts from."""

    rounds: int = Field(10, ge=1, le=50)
    """AdaGAN: the number of generators in the mixture."""

    judge_epochs: float = Field(5, gt=0, le=1000)
    """AdaGAN: passes spent finding the faces that the mixture misses, on top of the budget."""

    @field_validator("model")
    @classmethod
    def _known(cls, model: str) -> str:
        if model not in (*MODEL_VERSIONS, COMMAND):
            raise ValueError(
                f"no model is named '{model}'; did you mean '{nearest(model, MODEL_VERSIONS)}'? "
                f"Name the entry after one of {', '.join(MODEL_VERSIONS)}, or set its `model` "
                "or `command`"
            )
        return model

    @field_validator("augment")
    @classmethod
    def _in_one_order(cls, kinds: list[str]) -> list[str]:
        return sorted(set(kinds))

    @field_validator(*ONLY_FOR)
    @classmethod
    def _applies(cls, value: object, info: ValidationInfo) -> object:
        assert info.field_name
        models = ONLY_FOR[info.field_name]
        changed = value != cls.model_fields[info.field_name].default
        if changed and info.data.get("model", models[0]) not in models:
            raise ValueError(f"this setting applies only to {' and '.join(models)}")
        return value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        defaults = type(self).model_fields
        changed = {name for name, value in self if value != defaults[name].default}
        own, shared = {"command", "files", "env", "resources"}, {"model", "seeds"}
        if self.model == COMMAND:
            if not all(f"{{{name}}}" in (self.command or "") for name in ("images", "seed", "out")):
                raise ValueError("`command` must hold {images}, {seed} and {out}")
            if unread := changed - own - shared:
                raise ValueError(
                    f"a `command` does not read `{min(unread)}`. Put it in the command"
                )
        elif unread := changed & own:
            raise ValueError(f"`{min(unread)}` is for your own `command`, which takes no `model`")
        if self.epochs and self.images_shown:
            raise ValueError("give the budget as `epochs` or as `images_shown`, not both")
        if self.resolution and self.start_resolution > self.resolution:
            raise ValueError("`start_resolution` is larger than `resolution`")
        return self

    def paces(self, side: int) -> tuple[float, float]:
        """About the seconds that one slow core takes to train on an image, and to draw one."""
        scale = (self.width * (self.resolution or side) / 64**2) ** 2
        heavier = 2 if self.model in ONLY_FOR["variant"] and self.variant == "tensorflow" else 1
        training, drawing = PACES.get(self.model, (0, 0))
        return 0.002 + training * scale * heavier, 0.002 + drawing * scale

    def budget(self, images: int) -> int:
        return self.images_shown or round((self.epochs or 50) * images)


def _name_picks_model(entries: Any) -> Any:
    if not isinstance(entries, dict):
        return entries
    return {
        name: {"model": COMMAND if COMMAND in (entry or {}) else name, **(entry or {})}
        if isinstance(entry, dict | None)
        else entry
        for name, entry in entries.items()
    }


Gans = Annotated[dict[Name, GanSettings], BeforeValidator(_name_picks_model)]


class SampleSettings(Settings):
    count: int = Field(1000, ge=1, le=10**6)
    """Images drawn from each seed's final generator. Raising it keeps the earlier ones."""

    snapshot_count: int = Field(200, ge=0, le=10**6)
    """Images drawn from each earlier snapshot of each seed."""

    truncation: float | None = Field(None, gt=0, le=10)
    """Keep each latent within this many standard deviations: cleaner faces, and less varied."""
