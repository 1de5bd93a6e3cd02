"""One signal's share of the data records, read through a small moving window."""

import mmap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somnicta.core.arrays import Floats
from somnicta.core.errors import SomnictaError
from somnicta.core.recording import Source
from somnicta.io.edf.header import Layout, Signal

# Mapping spares a copy of the other channels' bytes, and a small window keeps few pages resident.
_WINDOW_BYTES = 8 * 2**20


@dataclass(frozen=True)
class EdfSource:
    """The samples of one signal, counted through the records as if there were no gaps."""

    layout: Layout
    signal: Signal

    def read(self, first: int, last: int) -> Floats:
        """Samples `first` up to `last`, in the signal's physical unit."""
        samples = np.empty(last - first)
        done = 0
        for records, columns in _blocks(self.layout, self.signal.count, first, last):
            size = len(records) * len(columns)
            block = samples[done : done + size].reshape(len(records), -1)
            block[:] = self._digital(records, columns)
            block *= self.signal.gain
            block += self.signal.shift
            done += size
        return samples

    def portion(self, first: int, last: int) -> tuple[Source, int]:
        """The source itself, which is only an address."""
        return self, first

    def _digital(self, records: range, columns: range) -> NDArray[Any]:
        width = self.layout.sample_width
        offset = self.signal.offset + columns.start * width
        if width == 2:
            return _mapped(self.layout, records, offset, len(columns), "<i2", width)
        # With the byte before it, a 24-bit sample is the top of a signed 32-bit number.
        wide = _mapped(self.layout, records, offset - 1, len(columns), "<i4", width)
        return np.asarray(wide >> 8)


def signal_bytes(layout: Layout, signal: Signal) -> Iterator[NDArray[np.uint8]]:
    """A signal's raw bytes, one row per record, a window at a time."""
    size = signal.count * layout.sample_width
    for records, _ in _blocks(layout, size, 0, size * layout.n_records):
        yield _mapped(layout, records, signal.offset, size, "u1", 1)


def _blocks(layout: Layout, count: int, first: int, last: int) -> Iterator[tuple[range, range]]:
    """Rectangles of records and columns that make up a stretch, at `count` items a record."""
    most = max(1, _WINDOW_BYTES // layout.record_size)
    while first < last:
        record, column = divmod(first, count)
        columns = range(column, min(count, column + last - first))
        height = min(most, (last - first) // count) if len(columns) == count else 1
        yield range(record, record + height), columns
        first += height * len(columns)


def _mapped(
    layout: Layout, records: range, offset: int, count: int, dtype: str, step: int
) -> NDArray[Any]:
    """A view of `count` items, `step` bytes apart, in each record. Dropping it unmaps them."""
    start = layout.header_size + records.start * layout.record_size + offset
    last_item = start + (len(records) - 1) * layout.record_size + (count - 1) * step
    aligned = start - start % mmap.ALLOCATIONGRANULARITY
    length = last_item + np.dtype(dtype).itemsize - aligned
    try:
        with layout.path.open("rb") as file:
            window = mmap.mmap(file.fileno(), length, access=mmap.ACCESS_READ, offset=aligned)
    except (OSError, ValueError) as error:
        raise SomnictaError(
            f"Cannot read {layout.path}: it was moved or cut short since it was opened ({error})."
        ) from error
    strides = (layout.record_size, step)
    return np.ndarray((len(records), count), dtype, window, start - aligned, strides)
