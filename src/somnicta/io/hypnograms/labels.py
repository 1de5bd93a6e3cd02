"""What each label or integer code in a file stands for."""

from collections.abc import Mapping, Sequence

from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.stages import AWAKE, UNKNOWN, folded, is_code, known_stage, stage_name
from somnicta.io.options import Coding, TableOptions, by_key

_UNSCORED = dict.fromkeys((-2, -1, 6, 7, 8, 9), UNKNOWN)
CODINGS: dict[Coding, dict[int, str]] = {
    "aasm": _UNSCORED | dict(enumerate((AWAKE, "N1", "N2", "N3", "REM"))),
    "rk": _UNSCORED | dict(enumerate((AWAKE, "N1", "N2", "N3", "N3", "REM"))),
    "ucddb": _UNSCORED | dict(enumerate((AWAKE, "REM", "N1", "N2", "N3", "N3"))),
}


def label_meanings(
    labels: Sequence[str], options: TableOptions, defined: Mapping[int, str], name: str
) -> list[str | None]:
    """The stage for each label, or ``None`` for a word that we do not know.

    The user's options come first, then the codes that the format has `defined`.
    """
    renamed = {_key(key): names[-1] for key, names in by_key(options.labels, "--rename").items()}
    codes = CODINGS[options.coding] if options.coding and not defined else defined
    if not codes and {AWAKE, "REM"} <= set(map(known_stage, labels)):
        # Beside the letters W and R, the digits can only be the stages of those numbers.
        codes = {number: CODINGS["rk"][number] for number in (1, 2, 3, 4)}
    meanings: list[str | None] = []
    for label in labels:
        if _key(label) in renamed:
            meanings.append(stage_name(renamed[_key(label)]))
        elif not is_code(label):
            meanings.append(known_stage(label))
        elif (stage := codes.get(int(float(label[:20])))) is not None:
            meanings.append(stage)
        else:
            raise _unknown_code(label, labels, bool(codes or renamed), name)
    return meanings


def own_names(labels: Sequence[str], meanings: Sequence[str | None]) -> list[str]:
    """Each label's stage. A user's own stage keeps the spelling in which it first appears."""
    spellings: dict[str, str] = {}
    return [
        meaning or spellings.setdefault(folded(label), label)
        for label, meaning in zip(labels, meanings, strict=True)
    ]


def _key(label: str) -> str:
    return str(int(float(label[:20]))) if is_code(label) else folded(label).strip()


def _unknown_code(label: str, labels: Sequence[str], coded: bool, name: str) -> SomnictaError:
    if coded:
        return SomnictaError(
            f'The code "{label}" in {name} stands for no stage. Say what it means, as in '
            f"--rename={label}=UNKNOWN."
        )
    return SomnictaError(
        f"The stages in {name} are bare codes ({quoted(sorted(filter(is_code, labels)))}), and "
        "data sets number their stages differently. State the coding: --coding aasm (0 wake, "
        "1-3 N1-N3, 4 REM), --coding rk (0 wake, 1-4 stages 1-4, 5 REM), --coding ucddb (0 wake, "
        "1 REM, 2-5 stages 1-4), or --rename CODE=STAGE for each code."
    )
