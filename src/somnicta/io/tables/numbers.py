"""Numbers with either decimal mark, grouped thousands and the usual words for "missing"."""

import re
import unicodedata
from contextlib import suppress

import numpy as np

from somnicta.core.arrays import Floats
from somnicta.io.options import DecimalMark
from somnicta.io.tables.cells import CellError, Texts

MISSING = ("", "-", "--", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "unknown")

_MARKS: dict[DecimalMark, tuple[str, str]] = {"point": (r"\.", ","), "comma": (",", r"\.")}
_LEAD = r"[+-]?[1-9]\d{0,2}"
_EITHER = re.compile(rf"^{_LEAD}[.,]\d{{3}}$", re.MULTILINE)
_PROOFS = {
    name: re.compile(
        rf"^(?!{_LEAD}{mark}\d{{3}}$)(?:(?:[+-]?\d*|{_LEAD}(?:[{group} ']\d{{3}})+)"
        rf"{mark}\d+(?:[eE][+-]?\d+)? ?%?|{_LEAD}(?:{group}\d{{3}}){{2,}})$",
        re.MULTILINE,
    )
    for name, (mark, group) in _MARKS.items()
}
_GROUPED = {
    name: re.compile(rf"^{_LEAD}(?:[{group} ']\d{{3}})+(?={mark}|$)", re.MULTILINE)
    for name, (mark, group) in _MARKS.items()
}
_TYPOGRAPHY = str.maketrans({"\N{MINUS SIGN}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})
_WORDS = dict.fromkeys(MISSING, "nan") | {"true": "1", "false": "0"}


def decimal_mark(cells: Texts) -> DecimalMark | None:
    """The decimal mark that some cells prove, if they prove one."""
    return _proven_mark(_joined(cells))


def parse_numbers(
    cells: Texts, *, stated: DecimalMark | None, hint: DecimalMark | None, continental: bool
) -> Floats:
    """The numbers in a column, NaN where missing.

    The decimal mark is the `stated` one, or else the one that the column proves, or else the
    `hint` from the rest of the table. In a `continental` table, 1.234 is in doubt as 1,234 is.
    """
    if (stated or hint) == "point" or not (stated or hint or continental):
        with suppress(ValueError):
            return _floats(cells)
    text = _joined(cells)
    mark = stated or _proven_mark(text) or hint
    if mark is None and (either := _EITHER.search(text)) and (continental or "," in text):
        raise CellError(
            text.count("\n", 0, either.start()),
            "may have decimals or thousands. Give --decimal point or --decimal comma.",
        )
    text = _GROUPED[mark or "point"].sub(lambda digits: re.sub(r"[., ']", "", digits[0]), text)
    words = (text.replace(",", ".") if mark == "comma" else text).lower().split("\n")[: len(cells)]
    words = [_WORDS.get(word, word) for word in words]
    with suppress(ValueError):
        return np.array(words, dtype=np.float64)
    return np.array([_number(word, row) for row, word in enumerate(words)])


def _floats(cells: Texts) -> Floats:
    empty = cells == ""
    if not empty.any():
        return cells.astype(np.float64)
    numbers = np.full(len(cells), np.nan)
    numbers[~empty] = cells[~empty].astype(np.float64)
    return numbers


def _joined(cells: Texts) -> str:
    text = "\n".join(cells.ravel().tolist())
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)


def _proven_mark(text: str) -> DecimalMark | None:
    if "," in text and _PROOFS["comma"].search(text):
        return "comma"
    return "point" if ("," in text or "." in text) and _PROOFS["point"].search(text) else None


def _number(word: str, row: int) -> float:
    try:
        return float(word[:-1]) / 100 if word.endswith("%") else float(word)
    except ValueError:
        raise CellError(row, "is no number. Correct it, or leave the cell empty.") from None
