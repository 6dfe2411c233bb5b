"""A study's settings, frozen before it runs, and what has changed since."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from imaganation.config.base import in_full, keyed, resolved, without
from imaganation.config.secrets import concealed
from imaganation.errors import InputError, require_format
from imaganation.files import write_text

REGISTRATION, VERSION = Path("registration.json"), 1
# These change how findings are shown, and none of them.
LEFT_OUT = ["report"]


class Registration(BaseModel):
    format: int = VERSION
    registered: str
    commit: str | None
    after_results: bool
    """The study had already published a comparison."""
    settings: dict[str, Any]
    """By dotted key."""

    def changes(self, config: BaseModel) -> list[tuple[str, Any, Any]]:
        """Each key, its registered value and its present one. None stands for no value."""
        now = _settings(config)
        # A setting that a later release adds has not changed while it keeps its default.
        chosen = dict(flat(in_full(keyed(without(config, *LEFT_OUT)))))
        added = [key for key in now if key not in self.settings and key in chosen]
        values = ((key, self.settings.get(key), now.get(key)) for key in [*self.settings, *added])
        return sorted((key, old, new) for key, old, new in values if old != new)


def register(config: BaseModel, commit: str | None, after_results: bool) -> Registration:
    if REGISTRATION.exists():
        raise InputError(
            f"{REGISTRATION}: this study was registered on {read_registration().registered}. "
            "A registration is never replaced: the report lists each later change."
        )
    made = Registration(
        registered=datetime.now(UTC).isoformat(timespec="seconds"),
        commit=commit,
        after_results=after_results,
        settings=_settings(config),
    )
    write_text(REGISTRATION, made.model_dump_json(indent=2) + "\n")
    return made


def read_registration(path: Path = REGISTRATION) -> Registration:
    try:
        found = Registration.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path}: not a registration ({error.errors()[0]['msg']}).") from None
    require_format(path, "registration", found.format, VERSION)
    return found.model_copy(update={"settings": _concealed_flat(found.settings)})


def _concealed_flat(settings: dict[str, Any]) -> dict[str, Any]:
    """A registration is never rewritten, and an early one has each command as it was typed."""
    found = dict(settings)
    for gan in (key.removesuffix(".model") for key in settings if key.endswith(".model")):
        prefix = f"{gan}.env."
        own = {name: settings.get(f"{gan}.{name}") for name in ("model", "command")}
        own["env"] = {
            k.removeprefix(prefix): v for k, v in settings.items() if k.startswith(prefix)
        }
        found |= {key: value for key, value in flat(concealed(own), gan) if key in settings}
    return found


def _settings(config: BaseModel) -> dict[str, Any]:
    sections = concealed(in_full(resolved(config)))
    return dict(flat({name: part for name, part in sections.items() if name not in LEFT_OUT}))


def flat(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict):
        yield key, value
        return
    for name, item in value.items():
        yield from flat(item, f"{key}.{name}" if key else name)
