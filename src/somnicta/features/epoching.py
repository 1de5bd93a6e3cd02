"""Cutting a channel into epochs at exact times, so that a fractional rate causes no drift.

Epochs are given as the range of their onsets in ticks, whose step is their length.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from somnicta.core.recording import Channel, Samples
from somnicta.core.time import SECOND


def epoch_length(step: int, fs: float) -> int:
    """Samples in an epoch of `step` ticks. Rounding down keeps every one inside the epoch."""
    return math.floor(step * fs / SECOND + 1e-6)


def epoch_onsets(channel: Channel, n_samples: int, first: int, step: int) -> range:
    """The epochs from `first` on that are complete within so many samples of the channel."""
    onsets = range(first, math.ceil(n_samples / channel.fs * SECOND), step)
    while onsets and sample_range(channel, onsets)[1] > n_samples:
        onsets = onsets[:-1]
    return onsets


def sample_range(channel: Channel, onsets: range) -> tuple[int, int]:
    """The first sample of the epochs, and the one after their last."""
    last = channel.index(onsets[-1]) + epoch_length(onsets.step, channel.fs)
    return channel.index(onsets[0]), last


def cut_epochs(channel: Channel, onsets: range) -> Samples:
    """Samples of shape (epochs, samples), NaN in gaps. The result may be a view."""
    length = epoch_length(onsets.step, channel.fs)
    first, last = sample_range(channel, onsets)
    samples = channel.read(first, last)
    if samples.size == len(onsets) * length:
        return samples.reshape(len(onsets), length)
    starts = np.array([channel.index(onset) for onset in onsets]) - first
    epochs: Samples = sliding_window_view(samples, length)[starts]
    return epochs
