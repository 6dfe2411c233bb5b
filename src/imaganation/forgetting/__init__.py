"""Remove a person's photograph from a study, under every key, and keep it out."""

from imaganation.forgetting.erase import Erased, erase, survey
from imaganation.forgetting.find import Wanted, find

__all__ = ["Erased", "Wanted", "erase", "find", "survey"]
