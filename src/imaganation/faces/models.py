"""face-recognition's detectors and landmark model, each loaded on first use.

`import face_recognition` is avoided on purpose. It loads an identity embedding that we must not
use, makes Pillow accept truncated files for the whole process, warns about `pkg_resources`, and
exits with status 0 where that is missing. These are the same dlib calls on the same model files.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from imaganation.errors import ImaganationError


def _model_file(name: str) -> str:
    # find_spec locates the package without running it, and so without `pkg_resources`.
    spec = find_spec("face_recognition_models")
    path = Path(spec.origin).parent / "models" / name if spec and spec.origin else None
    if path is None or not path.is_file():
        raise ImaganationError(
            f"The face model {name} is missing. Run: pip install face-recognition-models"
        )
    return str(path)


@cache
def hog() -> Any:
    import dlib

    return dlib.get_frontal_face_detector()


@cache
def frontal_hog() -> Any:
    """The first of HOG's five filters, for upright faces seen from the front. Twice as fast.

    dlib has no call for this, so the other four are cut from the detector's saved form: a header,
    the number of filters, and a 3101 × 1 matrix for each.
    """
    matrix = b"\x82\x1d\x0c\x81\x01"
    header, frontal, _left, _right, _tilted, _tilted_back = hog().__getstate__()[0].split(matrix)
    kind: Any = type(hog())
    detector = kind.__new__(kind)
    detector.__setstate__((header[:-1] + b"\x01" + matrix + frontal,))
    return detector


@cache
def cnn() -> Any:
    import dlib

    return dlib.cnn_face_detection_model_v1(_model_file("mmod_human_face_detector.dat"))


@cache
def landmarks(points: int) -> Any:
    import dlib

    return dlib.shape_predictor(_model_file(f"shape_predictor_{points}_face_landmarks.dat"))
