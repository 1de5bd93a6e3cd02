"""Sleep stages and the ways in which people spell them."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from somnicta.core.arrays import Labels
from somnicta.core.errors import SomnictaError

AWAKE = "AWAKE"
UNKNOWN = "UNKNOWN"
STAGES = (AWAKE, "N1", "N2", "N3", "REM")

_SPELLINGS = {
    AWAKE: "awake wake w wk wakefulness waking s0 eveil veille wach vigilia veglia",
    "N1": "n1 s1 nrem1 nonrem1",
    "N2": "n2 s2 nrem2 nonrem2",
    "N3": "n3 n4 s3 s4 nrem3 nrem4 nonrem3 nonrem4 sws slowwave",
    "REM": "rem r",
    "NREM": "nrem nonrem nr",
    UNKNOWN: "unknown unscored notscored unstaged uns ? nan none na n/a #n/a <na> null "
    "artefact artifact art movement movementtime mt",
}
_KNOWN = {word: stage for stage, words in _SPELLINGS.items() for word in words.split()}
# "Sleep stage 2" is a name and no code: stages 0 to 4 mean the same wherever they are so written.
_WORDY = re.compile(r"(?:sleep)?(stage|stade|stadium)?(.+?)(?:sleep|bm)?")
_CODE = re.compile(r"[+-]?\d+(\.0*)?")


def folded(text: str) -> str:
    """Text in lower case and without accents, so that spellings compare equal."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def is_code(label: str) -> bool:
    """Whether a label is a bare integer, which means nothing without a coding."""
    return bool(_CODE.fullmatch(label))


def known_stage(label: str) -> str | None:
    """Our name for a usual spelling of a stage, or ``None`` for any other label."""
    wordy = _WORDY.fullmatch(re.sub(r"[\s_.:-]", "", folded(label)))
    if wordy is None:
        return UNKNOWN
    return _KNOWN.get(f"s{wordy[2]}" if wordy[1] and wordy[2].isdigit() else wordy[2])


def stage_name(label: object) -> str:
    """Our name for a usual spelling of a stage. Any other name is a user's own stage, and stays."""
    text = str(label).strip()
    if is_code(text):
        raise SomnictaError(
            f'The stage "{text}" is a bare code, and data sets number their stages differently. '
            "State the coding."
        )
    return known_stage(text) or text


def stage_names(labels: Iterable[object]) -> Labels:
    """The `stage_name` of each label."""
    texts = [str(label) for label in labels]
    names = {text: stage_name(text) for text in dict.fromkeys(texts)}
    return np.array([names[text] for text in texts], dtype=np.str_)


def in_stage_order(stages: Iterable[str]) -> tuple[str, ...]:
    """The distinct stages other than UNKNOWN: the usual ones first, then the rest by name."""
    present = {str(stage) for stage in stages} - {UNKNOWN}
    usual = [stage for stage in (AWAKE, "N1", "N2", "N3", "NREM", "REM") if stage in present]
    return (*usual, *sorted(present.difference(usual)))
