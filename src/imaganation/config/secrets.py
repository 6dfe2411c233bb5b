"""Settings that may hold a token or a password, which no record, report or bundle may show."""

import re
from typing import Any

from imaganation.config.gans import COMMAND
from imaganation.files import digest

# It keeps the placeholders that make a command valid, so that a recorded config can be read.
STAND_IN = re.compile(r"\(withheld [0-9a-f]{8}\) \{images\} \{seed\} \{out\}")
OF_THE_PAGE = ("study_id", "completion_code")


def concealed(value: Any) -> Any:
    """JSON values, with a fingerprint in place of each generator's `command` and `env` values.

    The fingerprint shows that they changed. It covers them together, so that a short password
    cannot be guessed from it alone. The codes that admit and pay raters are dropped.
    """
    if isinstance(value, list):
        return [concealed(item) for item in value]
    if not isinstance(value, dict):
        return value
    if all(name in value for name in OF_THE_PAGE) and "consent" in value:
        return value | dict.fromkeys(OF_THE_PAGE)
    if value.get("model") != COMMAND or not isinstance(command := value.get("command"), str):
        return {name: concealed(item) for name, item in value.items()}
    if STAND_IN.fullmatch(command):
        return value
    found = value | {"command": f"(withheld {digest(command)[:8]}) {{images}} {{seed}} {{out}}"}
    if env := value.get("env"):
        found["env"] = dict.fromkeys(env, f"(withheld {digest(command, env)[:8]})")
    return found
