# Makes `tests` ours: one dependency installs a top-level package of that name.
