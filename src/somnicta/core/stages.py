"""Sleep stages and the ways in which people spell them."""

import re
from collections.abc import Iterable

from somnicta.core.errors import SomnictaError

AWAKE = "AWAKE"
UNKNOWN = "UNKNOWN"
STAGES = (AWAKE, "N1", "N2", "N3", "REM")

_SPELLINGS = {
    AWAKE: "awake wake w wk",
    "N1": "n1 s1 nrem1",
    "N2": "n2 s2 nrem2",
    "N3": "n3 n4 s3 s4 nrem3 nrem4 sws",
    "REM": "rem r",
    "NREM": "nrem nonrem",
    UNKNOWN: "unknown unscored uns ? nan none artefact artifact art movement movementtime mt",
}
_KNOWN = {word: stage for stage, words in _SPELLINGS.items() for word in words.split()}


def stage_name(label: object) -> str:
    """Our name for a usual spelling of a stage. Any other name is a user's own stage, and stays."""
    text = str(label).strip()
    key = re.sub(r"[\s_-]", "", text.casefold())
    if re.fullmatch(r"\d+(\.0*)?", key):
        raise SomnictaError(
            f'The stage "{text}" is a bare code, and data sets number their stages differently. '
            "State the coding."
        )
    return _KNOWN.get(key, text) if key else UNKNOWN


def in_stage_order(stages: Iterable[str]) -> tuple[str, ...]:
    """The distinct stages other than UNKNOWN: the usual ones first, then the rest by name."""
    present = {str(stage) for stage in stages} - {UNKNOWN}
    usual = [stage for stage in (AWAKE, "N1", "N2", "N3", "NREM", "REM") if stage in present]
    return (*usual, *sorted(present.difference(usual)))
