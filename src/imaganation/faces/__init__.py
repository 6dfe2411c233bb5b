"""Photographs in, face crops out. Every input ends as a crop or as a row that says why not."""

from imaganation.faces.crop import crop_face
from imaganation.faces.detect import Face, face_in_crop, find_face

__all__ = ["Face", "crop_face", "face_in_crop", "find_face"]
