"""One request to forget, written down in full before anything is erased.

Erasing destroys what leads from a name to its photograph, so a killed `forget` is finished from
this file. Every part of erasing may be done twice.
"""

from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from imaganation.engine.layout import FORGETTING
from imaganation.engine.locks import take_idle_folder
from imaganation.errors import require_format
from imaganation.exclusions import Exclusions
from imaganation.files import owner_only, write_text
from imaganation.forgetting.audits import keep_out_of_audits, naming_votes, other_holders
from imaganation.forgetting.erase import Erased, erase, survey
from imaganation.forgetting.find import Wanted, find

VERSION = 1


class Request(BaseModel):
    format: int = VERSION
    targets: list[str]
    wanted: Wanted
    erased: Erased
    retrains: bool
    audits: list[Path] = []
    """The studies of the user's other audits that hold the photographs."""

    @classmethod
    def of(cls, targets: Sequence[str], unseen: bool, start: Path = Path()) -> Self:
        """A target that is a file is sought from `start`."""
        request = cls._for(list(targets), find(targets, unseen, start))
        exclusions = Exclusions(frozenset(request.wanted.ids))
        request.audits = list(other_holders(exclusions))
        for study in request.audits:
            with chdir(study):
                theirs = survey(exclusions)
            request.erased.own_files += theirs.own_files
            request.erased.own_archives += theirs.own_archives
        request.erased.own_files = list(dict.fromkeys(request.erased.own_files))
        request.erased.metadata += naming_votes(request.wanted.names)
        return request

    @classmethod
    def _for(cls, targets: list[str], wanted: Wanted) -> Self:
        before = Exclusions.read()
        erased = survey(wanted.added_to(before))
        retrains = bool(wanted.ids - before.ids)
        return cls(targets=targets, wanted=wanted, erased=erased, retrains=retrains)

    @classmethod
    def unfinished(cls) -> Self | None:
        if not FORGETTING.exists():
            return None
        request = cls.model_validate_json(FORGETTING.read_bytes())
        require_format(FORGETTING, "request to forget", request.format, VERSION)
        return request

    @owner_only()
    def carry_out(self) -> None:
        write_text(FORGETTING, self.model_dump_json())
        erase(self.erased, self.wanted, self.wanted.added_to(Exclusions.read()))
        for study in filter(Path.is_dir, self.audits):
            with chdir(study), take_idle_folder():
                if earlier := self.unfinished():
                    earlier.model_copy(update={"audits": []}).carry_out()
                self._for(
                    self.targets, Wanted(self.wanted.ids, names=self.wanted.names)
                ).carry_out()
        keep_out_of_audits(Exclusions(frozenset(self.wanted.ids)))
        FORGETTING.unlink()
