"""Synthetic recordings with their true stages."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike, NDArray

from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.features import Fault, fault_reasons
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.intervals import Intervals
from somnicta.core.recording import Channel, Recording, Segment, checked_rate
from somnicta.core.stages import STAGES, UNKNOWN
from somnicta.core.time import MINUTE, SECOND, to_ticks
from somnicta.simulate.eeg import SyntheticEEG
from somnicta.simulate.hypnograms import EPOCH, simulate_hypnogram
from somnicta.simulate.waves import POSTICTAL

_SEIZURE = 60 * SECOND
_SLOWING = 10 * MINUTE


def simulate_sleep(
    hours: float | Hypnogram = 8,
    fs: float = 128,
    *,
    seed: int = 0,
    patient: int = 0,
    start: datetime | None = None,
    channels: int | Sequence[str] = 1,
    gaps: ArrayLike = (),
    artefacts: ArrayLike = (),
    spikes: float = 0,
    seizures: ArrayLike = (),
) -> tuple[Recording, Hypnogram]:
    """Simulate scalp EEG and the labels that a scorer would give it.

    The signal has a falling background spectrum, alpha, spindles, K-complexes, slow waves, eye
    movements and muscle. Stages shade into one another, so no stager gets them all right.
    Samples are computed when they are read.

    Parameters
    ----------
    hours
        Length of the record, or stages to follow, such as those of `simulate_hypnogram`.
    fs
        Sampling frequency in Hz.
    seed
        Picks the record. Two seeds with one `patient` are two nights of one person.
    patient
        Picks the lasting traits of the EEG.
    start
        Date and time of second 0, as for `simulate_hypnogram`.
    channels
        The number of channels, or their names.
    gaps, artefacts
        ``(start, stop)`` pairs in seconds, with no samples and with gross noise.
    spikes
        Interictal spikes per minute of wake. NREM sleep has up to three times as many.
    seizures
        Onsets of one-minute seizures, or ``(start, stop)`` pairs, in seconds. Ten minutes of
        slowing follow each.

    Returns
    -------
    recording : Recording
        The EEG in microvolts.
    labels : Hypnogram
        The true stages, but ``UNKNOWN`` in gaps, artefacts, seizures and the slowing after them.
    """
    truth = (
        hours if isinstance(hours, Hypnogram) else simulate_hypnogram(hours, seed=seed, start=start)
    )
    if not 0 <= spikes <= 600:
        raise SomnictaError(f"The spike rate is {spikes}, but must be from 0 to 600 a minute.")
    fs, missing, noisy = checked_rate(fs), _spans(gaps, "gaps"), _spans(artefacts, "artefacts")
    onsets = to_ticks(seizures, "the seizures")[0]
    ictal = (
        Intervals(onsets, onsets + _SEIZURE) if onsets.ndim < 2 else _spans(seizures, "seizures")
    )
    slowed = Intervals(ictal.starts, ictal.stops + _SLOWING)

    states = _states(truth)
    states[slowed.contains(truth.grid.onsets)] = POSTICTAL
    recorded = Intervals(0, len(truth) * truth.grid.step) - missing
    bounds = np.ceil(np.c_[recorded.starts, recorded.stops] / SECOND * fs).astype(int).tolist()
    signals = []
    for number, name in enumerate(_names(channels)):
        source = SyntheticEEG(states, fs, patient, seed, number, spikes, ictal, noisy)
        segments = tuple(Segment(first, last - first, source, first) for first, last in bounds)
        signals.append(Channel(name, fs, segments, "uV", "eeg"))
    spoiled = {Fault.SEIZURE: slowed, Fault.ARTEFACT: noisy, Fault.MISSING: missing}
    return Recording(tuple(signals), truth.start, "the simulation"), _scored(truth, spoiled)


def _spans(pairs: ArrayLike, name: str) -> Intervals:
    ticks, clock = to_ticks(pairs, f"the {name}")
    if clock and (clock.kind != "seconds" or ticks.shape[-1:] != (2,)):
        raise SomnictaError(f"Give the {name} as (start, stop) pairs in seconds.")
    return Intervals(*ticks.reshape(-1, 2).T)


def _names(channels: int | Sequence[str]) -> list[str]:
    if isinstance(channels, int):
        channels = "EEG" if channels == 1 else [f"EEG{n + 1}" for n in range(channels)]
    names = [channels] if isinstance(channels, str) else list(channels)
    if not names or len(set(names)) < len(names):
        raise SomnictaError(f"The channels are [{quoted(names)}]. Give one or more, all distinct.")
    return names


def _states(truth: Hypnogram) -> NDArray[np.int8]:
    """The index of each epoch's stage. An unscored epoch is drawn as wake."""
    if truth.epoch != EPOCH or truth.grid.first or not set(truth.stage_set) <= set(STAGES):
        raise SomnictaError(
            f"The stages to follow must be among {quoted(STAGES)}, in {EPOCH} s epochs from 0 s."
        )
    return np.asarray((truth.stages[:, None] == np.array(STAGES)).argmax(axis=1), dtype=np.int8)


def _scored(truth: Hypnogram, spoiled: dict[Fault, Intervals]) -> Hypnogram:
    faults, onsets = np.zeros(len(truth), dtype=np.uint8), truth.grid.onsets
    for fault, spans in spoiled.items():
        faults[spans.overlap(onsets, onsets + truth.grid.step) > 0] = fault
    if not faults.any():
        return truth
    stages = np.where(faults, UNKNOWN, truth.stages)
    return replace(truth, stages=stages, reasons=fault_reasons(faults))
