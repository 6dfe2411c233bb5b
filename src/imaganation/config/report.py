"""Settings of the report."""

from pydantic import Field

from imaganation.config.base import Settings


class ReportSettings(Settings):
    title: str = Field("Does the generator make the skew worse?", min_length=1, max_length=300)
    """The heading of the report."""

    real_faces: bool = False
    """Show real people's faces in the report, and also generated samples, since a sample can be a
    near copy of a real face. Drawn faces are always shown."""

    samples: int = Field(100, ge=0, le=400)
    """How many random samples of each generator are shown."""
