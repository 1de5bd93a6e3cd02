"""From labelled spans of time, as every format gives them, to a stage for each epoch."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Floats, Integers, Mask
from somnicta.core.errors import SomnictaError, quoted, warn
from somnicta.core.grid import Grid
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.intervals import Intervals
from somnicta.core.rows import (
    USUAL_EPOCH,
    check_gaps,
    covering_grid,
    describe_time,
    one_timeline_remedy,
    usual_step,
)
from somnicta.core.stages import UNKNOWN
from somnicta.core.time import MINUTE, SECOND, Clock, Ticks, duration_ticks
from somnicta.io.hypnograms.labels import label_meanings, own_names
from somnicta.io.options import TableOptions

MAX_STAGES = 64
MAX_STAGE_NAME = 64

_LONGEST_EPOCH = 5 * MINUTE
_SLACK = SECOND  # Inclusive ends, as in 0 to 29 and 30 to 59, fall short by up to this.
_NOT_A_STAGE = re.compile(r"light.?.?o(n|ff|ut)|recording|arousal|pnea|pnoea", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """The rows of a hypnogram as a file gives them.

    Attributes
    ----------
    name
        What messages call the source.
    labels, which
        The different labels, and which of them each row has.
    onsets, durations
        In ticks. A duration of 0 is one that is not given.
    clock, start
        What the onsets count and, if seconds, the date and time of second 0.
    epoch
        The length of an epoch in ticks, if the source states it.
    codes
        What integer labels mean, if the format defines that.
    mixed
        Whether events other than stages may be among the rows.
    probabilities, reasons, causal
        As in `Hypnogram`, row by row.
    """

    name: str
    labels: Sequence[str]
    which: Integers
    onsets: Ticks
    durations: Ticks
    clock: Clock = field(default_factory=Clock)
    start: datetime | None = None
    epoch: int | None = None
    codes: Mapping[int, str] = field(default_factory=dict)
    mixed: bool = False
    probabilities: Mapping[str, Floats] = field(default_factory=dict)
    reasons: NDArray[np.object_] | None = None
    causal: bool = False


def stated_epoch(options: TableOptions) -> int | None:
    """The length of an epoch in ticks, if the user has given one."""
    return (
        None if options.epoch is None else duration_ticks(options.epoch, "--epoch", positive=True)
    )


def to_hypnogram(scoring: Scoring, options: TableOptions) -> Hypnogram:
    """Give each epoch the stage of the row that holds its middle, and ``UNKNOWN`` if none does."""
    meanings = label_meanings(scoring.labels, options, scoring.codes, scoring.name)
    rows = _stage_rows(scoring, meanings)
    names, codes = _stage_codes(scoring, meanings, rows)
    onsets, repeats = scoring.onsets[rows], np.diff(scoring.which[rows]) == 0
    ends = _ends(onsets, scoring.durations[rows], repeats, stated_epoch(options) or scoring.epoch)
    staged = codes != names.index(UNKNOWN)
    step = stated_epoch(options) or scoring.epoch
    step = step or _epoch(ends - onsets, staged, per_epoch=repeats.any() or not scoring.mixed)
    # Epochs keep in step with the first scored row, whatever unscored stretch precedes it.
    first = int(onsets[0] + (onsets[np.argmax(staged)] - onsets[0]) % step)
    grid = covering_grid(first, int(ends.max()), step, scoring.clock, scoring.start, scoring.name)
    check_gaps(onsets, ends, step, scoring.name)
    _check_overlaps(scoring, onsets, ends, codes, step)
    counts = _epoch_counts(onsets - first, ends - first, grid)

    def spread(values: NDArray[Any], gap: object) -> NDArray[Any]:
        pieces = np.full(len(counts), gap, dtype=values.dtype)
        pieces[1::2] = values
        return pieces.repeat(counts)

    return Hypnogram(
        spread(np.array(names, dtype=np.str_)[codes], UNKNOWN),
        grid,
        {stage: spread(values[rows], np.nan) for stage, values in scoring.probabilities.items()},
        None if scoring.reasons is None else spread(scoring.reasons[rows], ""),
        scoring.causal,
    )


def _stage_rows(scoring: Scoring, meanings: list[str | None]) -> Integers:
    """The rows that give a stage, in order of time."""
    rows = np.argsort(scoring.onsets, kind="stable")
    if scoring.mixed and rows.size:
        known = np.array([meaning not in (None, UNKNOWN) for meaning in meanings])
        unscored = np.array([meaning == UNKNOWN for meaning in meanings])
        events = np.array([bool(_NOT_A_STAGE.search(label)) for label in scoring.labels])
        fills, which = _fills_a_hole(scoring, known[scoring.which]), scoring.which
        votes = np.bincount(which, np.where(fills, 1, -1), minlength=len(meanings))
        own = (votes > 0) & ~events & ~unscored
        rows = rows[((known | own)[which] | (unscored[which] & fills))[rows]]
    if not rows.size:
        found = f", only {quoted(scoring.labels)}" if scoring.labels else ""
        raise SomnictaError(
            f"{scoring.name} holds no sleep stages{found}. Give a hypnogram, or say what its "
            "labels mean with --rename LABEL=STAGE."
        )
    return rows


def _fills_a_hole(scoring: Scoring, known: Mask) -> Mask:
    """Whether each row lies as a stage does: beside other rows, and not on top of a known one."""
    onsets, ends = scoring.onsets, scoring.onsets + scoring.durations
    if not scoring.durations[known].any() and (known.any() or not scoring.durations.any()):
        if not known.any():
            return np.full(len(known), len(known) > 2 * len(scoring.labels))
        offsets = onsets - onsets[known][0]
        in_step = offsets % np.gcd.reduce(np.append(offsets[known], USUAL_EPOCH)) == 0
        return np.asarray(in_step & ~np.isin(onsets, onsets[known]))
    free = ~Intervals(onsets[known], ends[known]).contains((onsets + ends) // 2)
    lasting = ends > onsets
    beside = _near(onsets, ends[lasting]) | _near(ends, onsets[lasting])
    return free & beside & (scoring.durations > _SLACK)


def _near(times: Ticks, others: Ticks) -> Mask:
    return Intervals(others - _SLACK, others + _SLACK).contains(times, closed=True)


def _stage_codes(
    scoring: Scoring, meanings: list[str | None], rows: Integers
) -> tuple[list[str], Integers]:
    """The stages that the rows give, with ``UNKNOWN``, and which of them each row has."""
    used, which = np.unique(scoring.which[rows], return_inverse=True)
    stages = own_names([scoring.labels[n] for n in used], [meanings[n] for n in used])
    names = list(dict.fromkeys([*stages, UNKNOWN]))
    if len(names) > MAX_STAGES or max(map(len, names)) > MAX_STAGE_NAME:
        raise SomnictaError(
            f"The labels in {scoring.name} are too many or too long to be stages: "
            f"{quoted((name[:30] for name in names), 4)}. Pick a column with --column stage=NAME."
        )
    strange = [stage for stage, n in zip(stages, used, strict=True) if meanings[n] is None]
    if strange and "N2" in names:
        warn(
            f"{scoring.name} has {quoted(strange)} beside the usual stages, and each is kept as a "
            "stage of its own. If it is one of the usual ones, give --rename LABEL=STAGE."
        )
    return names, np.array([names.index(stage) for stage in stages])[which]


def _ends(onsets: Ticks, durations: Ticks, repeats: Mask, epoch: int | None) -> Ticks:
    """When each row ends. Without a duration, a row is one epoch or lasts until the next row."""
    steps = np.diff(onsets)
    if not durations.all():
        step = usual_step(onsets) if steps.size else epoch or USUAL_EPOCH
        changes_only = steps.size and repeats.mean() < 0.2 and np.mean(steps == step) < 2 / 3
        if changes_only:
            implied = np.append(steps, epoch or _epoch(steps, steps > 0, per_epoch=False))
        else:
            implied = np.append(np.where(steps > 0, np.minimum(steps, step), step), step)
        durations = np.where(durations > 0, durations, implied)
    ends = onsets + durations
    meeting = np.abs(ends[:-1] - onsets[1:]) <= np.minimum(_SLACK, durations[:-1] // 3)
    ends[:-1][meeting] = onsets[1:][meeting]
    return ends


def _epoch(lengths: Ticks, staged: Mask, *, per_epoch: bool) -> int:
    """The length of most rows, if each is an epoch, or else a length that divides all the runs."""
    whole = slice(max(len(lengths) - 1, 1))
    lengths, staged = lengths[whole], staged[whole]
    usual = usual_step(np.cumsum(np.append(0, lengths)))
    if per_epoch and usual <= _LONGEST_EPOCH and np.mean(abs(lengths - usual) <= usual / 10) > 0.9:
        return usual
    common = int(np.gcd.reduce(np.round(lengths[staged], -4), initial=0))
    if common > USUAL_EPOCH:
        common = int(np.gcd(common, USUAL_EPOCH))
    return common if common >= 2 * SECOND else USUAL_EPOCH


def _epoch_counts(onsets: Ticks, ends: Ticks, grid: Grid) -> Integers:
    """How many epochs have their middle before the first row, in it, before the next, and so on."""
    edges = np.column_stack([onsets, ends]).ravel()
    # A middle on an edge goes to the earlier row. `Grid.locate` takes the later, so ties cancel.
    passed = np.clip((edges + grid.step // 2) // grid.step, 0, grid.count)
    # The last epoch may be cut short by the end of the recording.
    passed[2 * np.argmax(ends) + 1] = grid.count
    return np.diff(np.maximum.accumulate(passed), prepend=0, append=grid.count)


def _check_overlaps(
    scoring: Scoring, onsets: Ticks, ends: Ticks, codes: Integers, step: int
) -> None:
    reached = np.maximum.accumulate(ends)
    furthest = np.maximum.accumulate(np.where(ends == reached, np.arange(len(ends)), 0))
    overlap = (reached[:-1] - onsets[1:] > step // 2) | (np.diff(onsets) == 0)
    if (clash := overlap & (codes[1:] != codes[furthest[:-1]])).any():
        time = describe_time(onsets[1:][clash][0], scoring.clock)
        raise SomnictaError(
            f"{scoring.name} gives two stages at {time}. {one_timeline_remedy(scoring.clock)}"
        )
