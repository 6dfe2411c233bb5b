"""How photographs become crops."""

from typing import Literal

from pydantic import Field

from imaganation.config.base import Settings

# Raise this when the same photographs and settings would give other crops or outcomes.
FACES_VERSION = 1
TILE = r"^(auto|none|[1-9][0-9]{1,3}(x[1-9][0-9]{1,3})?)$"


class FaceSettings(Settings):
    """Finding, cropping and screening faces."""

    size: int = Field(64, ge=16, le=1024)
    """Side of the square crops, in pixels."""

    crop: Literal["aligned", "paper"] = "aligned"
    """`aligned` levels the eyes and frames every face alike, with some hair. `paper` is the
    detector's box, widened by 8, 8, 20 and 0 pixels and squashed to a square."""

    zoom: float = Field(1.0, ge=0.5, le=2.0)
    """Size of the face in an aligned crop. Below 1 shows more hair; above 1 suits photographs
    that are already cropped tightly."""

    fallback: Literal["none", "relight", "cnn"] = "relight"
    """What to try when the usual face detector (HOG) finds no face. `relight` runs HOG again with
    the shadows lifted. `cnn` then also runs dlib's neural detector, which is slow and finds faces
    in profile too."""

    search_side: int = Field(4096, ge=256, le=16384)
    """Longest side, in pixels, at which a photograph is searched. Faces narrower than about
    80 pixels at that size are missed: by default, a fiftieth of a large photograph."""

    group_photos: Literal["drop", "largest"] = "drop"
    """What to do with a photograph whose second face is nearly as large as its first."""

    duplicates: Literal["drop", "keep"] = "drop"
    """What to do with copies of one photograph. `drop` keeps only the copy with the largest
    face."""

    placeholder_uses: int = Field(5, ge=2)
    """A file that occurs this many times in a folder, or on this many sites, is a placeholder
    even if it shows a face. Ignored if duplicates are kept."""
