"""Sizes beyond which input is refused: far above real use, and far below what exhausts memory."""

from somnicta.core.errors import SomnictaError
from somnicta.core.time import DAY

MAX_YEARS = 25
MAX_EPOCHS = 12_000_000
MAX_CELLS = 60_000_000
MAX_SAMPLING_FREQUENCY = 1_000_000


def check_span(span: int, what: str) -> None:
    """Refuse a timeline, given in ticks, that only a wrong timestamp can explain."""
    years = span / (365.25 * DAY)
    if years > MAX_YEARS:
        raise SomnictaError(
            f"{what} spans {years:,.0f} years, and the limit is {MAX_YEARS}. "
            "Look for a stray timestamp."
        )


def check_epoch_count(count: int, what: str) -> None:
    """Refuse a grid of epochs that only a wrong timestamp or epoch length can explain."""
    if count > MAX_EPOCHS:
        raise SomnictaError(
            f"{what} spans {count:,} epochs, and the limit is {MAX_EPOCHS:,}. "
            "Look for a stray timestamp, or split the record."
        )
