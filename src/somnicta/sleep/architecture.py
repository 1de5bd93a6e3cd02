"""The usual figures of one stretch of a hypnogram, as the AASM scoring manual defines them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from somnicta.core.arrays import Floats, Integers, Mask, true_runs
from somnicta.core.plain import number, text_table

_FIGURES = {
    "total_recording_minutes": (
        "Total recording time",
        "min",
        "lights out to on, or first to last scored epoch",
    ),
    "total_sleep_minutes": ("Total sleep time", "min", "time in any sleep stage"),
    "sleep_efficiency": ("Sleep efficiency", "%", "total sleep time / scored recording time"),
    "sleep_latency_minutes": (
        "Sleep latency",
        "min",
        "start to sleep onset, the first sleep epoch",
    ),
    "rem_latency_minutes": ("REM latency", "min", "sleep onset to the first REM epoch"),
    "waso_minutes": ("WASO", "min", "all wake after sleep onset, final wake included"),
    "sleep_period_minutes": ("Sleep period", "min", "sleep onset to the final awakening"),
    "wake_within_sleep_minutes": ("Wake within it", "min", "WASO less the final wake"),
    "n_awakenings": ("Awakenings", "", "changes from sleep to wake in the sleep period"),
    "unknown_share": ("UNKNOWN", "%", "of all epochs; neither sleep nor wake"),
    "confidence": ("Confidence", "%", "mean probability of the likeliest stage"),
}


@dataclass(frozen=True)
class StageStatistics:
    """The figures of one stage.

    Attributes
    ----------
    minutes
        Time in the stage.
    share_of_sleep
        That time over total sleep time, and NaN for wake.
    latency_minutes
        From sleep onset to the first epoch of the stage, and NaN for wake.
    n_bouts, mean_bout_minutes, longest_bout_minutes
        Unbroken runs of the stage. An ``UNKNOWN`` epoch ends a run.
    """

    minutes: float
    share_of_sleep: float
    latency_minutes: float
    n_bouts: int
    mean_bout_minutes: float
    longest_bout_minutes: float


@dataclass(frozen=True)
class SleepStatistics:
    """The figures of one stretch. ``UNKNOWN`` is neither sleep nor wake; undefined is NaN.

    Attributes
    ----------
    total_recording_minutes
        From lights out to lights on, or else from the first scored epoch to the last.
    total_sleep_minutes
        Time in any sleep stage.
    sleep_efficiency
        Total sleep time over the recording time that is scored.
    sleep_latency_minutes
        From the start to sleep onset, which is the first epoch of any sleep stage.
    rem_latency_minutes
        From sleep onset to the first REM epoch.
    waso_minutes
        All wake after sleep onset, that after the final awakening included.
    sleep_period_minutes, wake_within_sleep_minutes, n_awakenings
        The time from sleep onset to the final awakening, its wake, and its changes from sleep
        to wake.
    unknown_share
        The share of epochs that are ``UNKNOWN``, gaps included.
    confidence
        The mean probability of the likeliest stage, where the hypnogram has probabilities.
    stages
        The figures of each stage.
    transitions
        ``transitions[a][b]`` counts the epochs of stage b that directly follow one of stage a.
    """

    total_recording_minutes: float
    total_sleep_minutes: float
    sleep_efficiency: float
    sleep_latency_minutes: float
    rem_latency_minutes: float
    waso_minutes: float
    sleep_period_minutes: float
    wake_within_sleep_minutes: float
    n_awakenings: int
    unknown_share: float
    confidence: float
    stages: Mapping[str, StageStatistics]
    transitions: Mapping[str, Mapping[str, int]]

    def figure_table(self, names: Iterable[str] = tuple(_FIGURES)) -> str:
        """The named figures, or all, each beside its definition."""
        rows = []
        for name in names:
            label, unit, definition = _FIGURES[name]
            value = getattr(self, name) * (100 if unit == "%" else 1)
            shown = number(value, ".1f" if unit else "d")
            rows.append((label, shown, unit if math.isfinite(value) else "", definition))
        return text_table(rows, "<><")

    def stage_tables(self) -> str:
        """The figures of each stage, and the transitions."""
        header = ("Stage", "Minutes", "% of sleep", "Latency", "Bouts", "Mean bout", "Longest")
        rows = [
            (
                name,
                number(stage.minutes, ".1f"),
                number(100 * stage.share_of_sleep, ".1f"),
                number(stage.latency_minutes, ".1f"),
                stage.n_bouts,
                number(stage.mean_bout_minutes, ".1f"),
                number(stage.longest_bout_minutes, ".1f"),
            )
            for name, stage in self.stages.items()
        ]
        corner = "Epoch \\ next"
        counts = [(name, *following.values()) for name, following in self.transitions.items()]
        return (
            f"{text_table([header, *rows])}\n"
            "Times in minutes. Latency counts from sleep onset. A bout is an unbroken run.\n\n"
            f"{text_table([(corner, *self.transitions), *counts])}"
        )

    def __str__(self) -> str:
        return f"{self.figure_table()}\n\n{self.stage_tables()}"


@dataclass(frozen=True, eq=False)
class Stretch:
    """Consecutive epochs, coded for counting.

    Attributes
    ----------
    codes
        Each epoch's index in `names`, and ``len(names)`` for ``UNKNOWN``.
    confidence
        Each epoch's highest probability, or NaN.
    names, sleep
        The stages, and which of them are sleep.
    minutes
        Length of an epoch.
    """

    codes: Integers
    confidence: Floats
    names: tuple[str, ...]
    sleep: tuple[bool, ...]
    minutes: float

    def __getitem__(self, epochs: slice) -> "Stretch":
        return replace(self, codes=self.codes[epochs], confidence=self.confidence[epochs])

    @property
    def scored(self) -> Mask:
        """Which epochs have a stage."""
        return self.codes < len(self.names)

    @property
    def asleep(self) -> Mask:
        """Which epochs are sleep."""
        return np.array([*self.sleep, False])[self.codes]

    @property
    def mean_confidence(self) -> float:
        """The mean confidence of the epochs that have one."""
        known = self.confidence[~np.isnan(self.confidence) & self.scored]
        return _ratio(known.sum(), known.size)

    def statistics(self) -> SleepStatistics:
        """The figures of the stretch, taken as one time in bed."""
        asleep, scored = self.asleep, self.scored
        awake, sleep = scored & ~asleep, np.flatnonzero(asleep)
        onset, end = (int(sleep[0]), int(sleep[-1]) + 1) if sleep.size else (0, 0)
        # Without sleep there is no onset, and so nothing that is measured from it.
        since_onset = self.minutes if sleep.size else math.nan
        stages = {name: self._stage(code, onset) for code, name in enumerate(self.names)}
        return SleepStatistics(
            total_recording_minutes=len(self.codes) * self.minutes,
            total_sleep_minutes=sleep.size * self.minutes,
            sleep_efficiency=_ratio(sleep.size, scored.sum()),
            sleep_latency_minutes=onset * since_onset,
            rem_latency_minutes=stages["REM"].latency_minutes if "REM" in stages else math.nan,
            waso_minutes=int(awake[onset:].sum()) * since_onset,
            sleep_period_minutes=(end - onset) * since_onset,
            wake_within_sleep_minutes=int(awake[onset:end].sum()) * since_onset,
            n_awakenings=len(true_runs(awake[onset:end][scored[onset:end]])[0]),
            unknown_share=_ratio((~scored).sum(), scored.size),
            confidence=self.mean_confidence,
            stages=stages,
            transitions=self._transitions(),
        )

    def _stage(self, code: int, onset: int) -> StageStatistics:
        firsts, lasts = true_runs(self.codes == code)
        lengths, sleep = (lasts - firsts).tolist(), self.sleep[code]
        return StageStatistics(
            minutes=sum(lengths) * self.minutes,
            share_of_sleep=_ratio(sum(lengths), self.asleep.sum()) if sleep else math.nan,
            latency_minutes=int(firsts[0] - onset) * self.minutes
            if sleep and lengths
            else math.nan,
            n_bouts=len(lengths),
            mean_bout_minutes=_ratio(sum(lengths), len(lengths)) * self.minutes,
            longest_bout_minutes=max(lengths, default=math.nan) * self.minutes,
        )

    def _transitions(self) -> dict[str, dict[str, int]]:
        size = len(self.names) + 1
        pairs = np.bincount(self.codes[:-1] * size + self.codes[1:], minlength=size**2)
        counts = pairs.reshape(size, size)[:-1, :-1].tolist()
        return {
            name: dict(zip(self.names, row, strict=True))
            for name, row in zip(self.names, counts, strict=True)
        }


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
