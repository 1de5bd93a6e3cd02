"""How long work is carried out: where its chunks run, who hears of progress, what is kept."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray

from somnicta.core.errors import SomnictaError
from somnicta.core.progress import Progress

Result = tuple[NDArray[Any], ...]
Task = Callable[[], Result]
_IN_FLIGHT = 256  # Tasks handed out ahead. Enough for a cluster, and a bound on memory.


class Checkpoint(Protocol):
    """Keeps the results of one job's tasks, by their position in the job."""

    def load(self, position: int) -> Result | None:
        """A result from an earlier run, if there is one."""

    def save(self, position: int, result: Result) -> None:
        """Keep a result for a later run."""


@dataclass(frozen=True)
class Work:
    """How to carry out feature extraction. No setting changes the result.

    Attributes
    ----------
    executor
        Any `concurrent.futures` executor. By default the chunks run in the calling thread.
    chunk_samples
        About how many samples of one channel are read at once.
    progress
        Called with the number of chunks done and the number in all.
    checkpoint
        Where finished chunks are kept, so that an interrupted run can resume.
    """

    executor: Executor | None = None
    chunk_samples: int = 2**21
    progress: Progress | None = None
    checkpoint: Checkpoint | None = None

    def __post_init__(self) -> None:
        if self.chunk_samples < 1:
            raise SomnictaError(f"chunk_samples is {self.chunk_samples}, but must be at least 1.")

    def run(self, tasks: Iterable[Task], total: int) -> Iterator[Result]:
        """The result of each task, in order."""
        pending: deque[tuple[int, Future[Result], bool]] = deque()
        try:
            for position, task in enumerate(tasks):
                pending.append((position, *self._start(position, task)))
                while pending and (len(pending) > _IN_FLIGHT or pending[0][1].done()):
                    yield self._finish(*pending.popleft(), total)
            while pending:
                yield self._finish(*pending.popleft(), total)
        finally:
            for _, future, _ in pending:
                future.cancel()

    def _start(self, position: int, task: Task) -> tuple[Future[Result], bool]:
        """The task's future, and whether an earlier run supplied it."""
        kept = self.checkpoint.load(position) if self.checkpoint else None
        if kept is None and self.executor:
            return self.executor.submit(task), False
        future: Future[Result] = Future()
        future.set_result(kept or task())
        return future, kept is not None

    def _finish(self, position: int, future: Future[Result], kept: bool, total: int) -> Result:
        result = future.result()
        if self.checkpoint and not kept:
            self.checkpoint.save(position, result)
        if self.progress:
            self.progress(position + 1, total)
        return result
