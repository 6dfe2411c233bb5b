"""Audit a generator that was trained elsewhere, from folders of its images."""

from imaganation.audit.cache import default_cache, forget_cached
from imaganation.audit.normalise import normalise_set
from imaganation.audit.run import audit
from imaganation.audit.settings import AuditSettings, read_settings

__all__ = [
    "AuditSettings",
    "audit",
    "default_cache",
    "forget_cached",
    "normalise_set",
    "read_settings",
]
