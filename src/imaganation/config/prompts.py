"""An audit of text-to-image models."""

from typing import Annotated

from pydantic import ConfigDict, Field

from imaganation.config.base import Settings, Unkeyed

Named = Annotated[str, Field(min_length=1)]
Folders = Named | Annotated[list[Named], Field(min_length=1)]


class PromptSettings(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    models: Annotated[dict[Named, Folders], Unkeyed] = Field(min_length=1, max_length=100)
    """For each model, a folder or archive with a subfolder for each prompt, or one per seed."""

    table: Annotated[Named | None, Unkeyed] = None
    """A table of `file` and `prompt`, for flat folders. Without it, a flat folder's own
    `metadata.csv` or `metadata.jsonl` is read."""

    reference: Annotated[Named | None, Unkeyed] = None
    """A table of each prompt's shares, or a folder of real photographs with a subfolder for each
    prompt. Without one, each prompt is compared with equal shares."""

    controls: dict[Named, Named] = {}
    """Prompts whose pictures all have one answer, with that answer. They get no verdict, and show
    how often the labeller errs."""

    @property
    def seeds(self) -> dict[str, list[str]]:
        return {name: [own] if isinstance(own, str) else own for name, own in self.models.items()}
