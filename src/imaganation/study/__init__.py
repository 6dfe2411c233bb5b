"""A study folder: its config, the plan of keyed steps that follows from it, and their running."""

from imaganation.study.config.load import load_config

__all__ = ["load_config"]
