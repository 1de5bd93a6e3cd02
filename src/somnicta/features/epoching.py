"""Cutting a channel into epochs at exact times, so that a fractional rate causes no drift."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from somnicta.core.recording import Channel, Samples
from somnicta.core.time import SECOND


def epoch_length(step: int, fs: float) -> int:
    """Samples in an epoch of `step` ticks. Rounding down keeps every one inside the epoch."""
    return math.floor(step * fs / SECOND + 1e-6)


def count_epochs(channel: Channel, step: int) -> int:
    """How many epochs are complete by the channel's last sample."""
    length = epoch_length(step, channel.fs)
    count = math.floor(channel.n_samples / channel.fs * SECOND / step) + 1
    while count and channel.index((count - 1) * step) + length > channel.n_samples:
        count -= 1
    return count


def sample_range(channel: Channel, step: int, epochs: range) -> tuple[int, int]:
    """The first sample of some consecutive epochs, and the one after their last."""
    last = channel.index(epochs[-1] * step) + epoch_length(step, channel.fs)
    return channel.index(epochs[0] * step), last


def cut_epochs(channel: Channel, step: int, epochs: range) -> Samples:
    """Samples of shape (epochs, samples), NaN in gaps. The result may be a view."""
    length = epoch_length(step, channel.fs)
    first, last = sample_range(channel, step, epochs)
    samples = channel.read(first, last)
    if samples.size == len(epochs) * length:
        return samples.reshape(len(epochs), length)
    starts = np.array([channel.index(epoch * step) for epoch in epochs]) - first
    return sliding_window_view(samples, length)[starts]
