"""A study: its config, its plan of keyed steps, and its folder."""
