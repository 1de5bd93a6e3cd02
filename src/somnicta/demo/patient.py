"""Four weeks of one simulated patient, and the files in which a clinic might hand them over."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

import edfio
import numpy as np

from somnicta.core.arrays import Floats
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.recording import Recording
from somnicta.core.time import moment_ticks, to_ticks
from somnicta.io.hypnograms import write_hypnogram
from somnicta.io.tables.writing import Times, write_table
from somnicta.simulate import (
    SimulatedSeizures,
    add_stimulation,
    simulate_hypnogram,
    simulate_seizures,
    simulate_sleep,
)

DAYS = 28

_START = datetime(2025, 3, 3)
_HOUR, _DAY = 3600, 86_400
_FS = 128
_SEED = 4
_SEIZURE_SECONDS = 60
_EVENING, _NIGHT = 22 * _HOUR + 1800, 9 * _HOUR
_STIMULATION = np.array([(2 * _DAY + 22 * _HOUR, 6 * _HOUR, 7), (19.625 * _DAY, 4 * _HOUR, 72.5)])


@dataclass(frozen=True, eq=False)
class Patient:
    """Someone whose seizures favour NREM sleep and one part of a five-day cycle.

    Attributes
    ----------
    recording
        One channel of EEG, with gaps, spikes, seizures and two periods of stimulation.
    labels
        The true stages.
    history
        The seizures, the recorded time and hourly spike counts.
    """

    recording: Recording
    labels: Hypnogram
    history: SimulatedSeizures

    @classmethod
    def simulate(cls) -> Self:
        """The same patient every time."""
        sleep = simulate_hypnogram(24 * DAYS, seed=_SEED, start=_START)
        history = simulate_seizures(
            DAYS,
            per_day=2.5,
            daily=0.4,
            peak_hour=4,
            cycles={5: 1.5},
            clustering=0.15,
            hypnogram=sleep,
            state_risk={"N1": 3, "N2": 5, "N3": 3, "REM": 0.3},
            missing=0.05,
            seed=_SEED,
        )
        history = replace(history, onsets=np.floor(history.onsets))
        gaps = history.recorded.ravel()[1:-1].reshape(-1, 2)
        recording, labels = simulate_sleep(
            sleep, _FS, seed=_SEED, gaps=gaps, spikes=1, seizures=history.onsets
        )
        return cls(add_stimulation(recording, _STIMULATION), labels, history)

    def write_files(self, folder: Path) -> None:
        """Write two labelled nights and the tables of the patient's history."""
        self._write_night(1, folder)
        self._write_night(2, folder)
        self._write_history(folder)

    def _write_night(self, number: int, folder: Path) -> None:
        """Write the EEG and the labels of one night, counted from 1."""
        first = (number - 1) * _DAY + _EVENING
        start = _START + timedelta(seconds=first)
        samples = self.recording.read("EEG", first, first + _NIGHT)
        edfio.Edf(
            [edfio.EdfSignal(samples, _FS, label="EEG", physical_dimension="uV")],
            recording=edfio.Recording(startdate=start.date()),
            starttime=start.time(),
        ).write(folder / f"night{number}.edf")
        onsets = self.labels.onsets
        stages = self.labels.stages[(onsets >= first) & (onsets < first + _NIGHT)]
        write_hypnogram(Hypnogram.from_stages(stages, start=start), folder / f"night{number}.tsv")

    def _write_history(self, folder: Path) -> None:
        """Write the tables of seizures, recorded time, spike counts, stimulation and detections."""
        history = self.history
        starts, stops = history.recorded.T
        onsets, durations, frequencies = _STIMULATION.T
        tables = {
            "seizures.csv": _events(history.onsets, _SEIZURE_SECONDS),
            "recorded.csv": _events(starts, stops - starts),
            "signal.csv": {"time": _dated(history.marker_times), "spikes": history.marker},
            "stimulation.csv": _events(onsets, durations) | {"frequency": frequencies},
            "detections.csv": _events(self._detections(), _SEIZURE_SECONDS / 2),
        }
        for name, columns in tables.items():
            write_table(columns, folder / name)

    def _detections(self) -> Floats:
        """The onsets that a detector gives if it is late, misses a few and invents a few."""
        rng = np.random.default_rng(_SEED)
        found = self.history.onsets[rng.random(len(self.history.onsets)) < 0.85]
        invented = rng.choice(self.history.marker_times, DAYS // 2, replace=False) - _HOUR / 2
        return np.sort(np.append(found + rng.integers(3, 20, len(found)), invented))


def _events(onsets: Floats, durations: Floats | float) -> dict[str, object]:
    return {"onset": _dated(onsets), "duration": np.broadcast_to(durations, len(onsets))}


def _dated(seconds: Floats) -> Times:
    origin, clock = moment_ticks(_START)
    return Times(origin + to_ticks(seconds)[0], clock)
