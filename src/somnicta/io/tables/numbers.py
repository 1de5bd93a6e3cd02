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
_WHOLE = re.compile(r"[0-9]{1,3}(?:[.,][0-9]{3})?")
_PADDED = re.compile(r"\.\d\d0$", re.MULTILINE)
_LEAST_RISING = 10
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
    given = stated or hint
    if given == "point" or (given is None and (np.strings.find(cells, ".") < 0).all()):
        with suppress(ValueError):
            return _floats(cells)
    text = _joined(cells)
    mark = stated or _proven_mark(text) or hint or _likely_mark(text, continental=continental)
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


def _likely_mark(text: str, *, continental: bool) -> DecimalMark:
    """The decimal mark of a column in which every mark could also part thousands."""
    either = _EITHER.search(text)
    if either is None:
        return "point"
    cells = text.split("\n")
    if len(cells) >= _LEAST_RISING and all(map(_WHOLE.fullmatch, cells)):
        # Times that run 960, 990, 1,020 rise throughout only if the mark parts thousands.
        whole = np.array([re.sub("[.,]", "", cell) for cell in cells], dtype=np.float64)
        if (np.diff(whole) >= 0).all() and _drops(cells):
            return "point" if "," in text else "comma"
    # Nobody who writes 600 without decimals writes 1.2 as 1.200.
    padded = any(map(str.isdigit, cells)) and _PADDED.search(text)
    if continental or padded or "," in text:
        raise CellError(
            text.count("\n", 0, either.start()),
            "may have decimals or thousands. Give --decimal point or --decimal comma.",
        )
    return "point"


def _drops(cells: list[str]) -> bool:
    """Whether the numbers would fall somewhere if their marks were decimal."""
    return bool((np.diff([float(cell.replace(",", ".")) for cell in cells]) < 0).any())


def _number(word: str, row: int) -> float:
    try:
        return float(word[:-1]) / 100 if word.endswith("%") else float(word)
    except ValueError:
        raise CellError(row, "is no number. Correct it, or leave the cell empty.") from None
