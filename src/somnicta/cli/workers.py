"""The flags that spread work over processes or a cluster."""

import logging
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cyclopts import Parameter

from somnicta import __version__
from somnicta.cli.terminal import note, progress_bar
from somnicta.core.errors import SomnictaError, import_extra
from somnicta.core.features import FeatureTable
from somnicta.core.recording import Recording
from somnicta.core.work import Work

MAX_JOBS = 512
_CONNECT_SECONDS = 10
_WORTH_RESUMING = 2**25  # Samples. Fewer take well under a second to do again.


@Parameter(name="*", group="Long recordings")
@dataclass(frozen=True)
class WorkerFlags:
    """Where to compute features.

    Parameters
    ----------
    jobs
        Number of worker processes on this machine.
    scheduler
        Address of a Dask scheduler whose workers see the files under the same paths.
    """

    jobs: int = 1
    scheduler: str | None = None

    @contextmanager
    def executor(self) -> Iterator[Executor | None]:
        """The workers, or ``None`` to work in this process."""
        if not 1 <= self.jobs <= MAX_JOBS:
            raise SomnictaError(f"--jobs is {self.jobs}, but must be from 1 to {MAX_JOBS}.")
        if self.scheduler and self.jobs > 1:
            raise SomnictaError(
                "Give --jobs for this machine or --scheduler for a cluster, not both."
            )
        if self.scheduler:
            with _cluster(self.scheduler) as executor:
                yield executor
        elif self.jobs > 1:
            with _processes(self.jobs) as executor:
                yield executor
        else:
            yield None


NO_WORKER_FLAGS = WorkerFlags()


@contextmanager
def long_work(
    source: Recording | FeatureTable,
    executor: Executor | None,
    output: Path,
    inputs: list[Path | None],
    settings: object,
) -> Iterator[Work]:
    """Work with a progress bar that, on a long recording, resumes where an earlier run stopped."""
    signals = source.signals if isinstance(source, Recording) else ()
    with ExitStack() as stack:
        checkpoint = None
        if sum(part.length for signal in signals for part in signal.segments) > _WORTH_RESUMING:
            from somnicta.io.checkpoints import fingerprint, resumable

            # Sidecars and files that grow change the channels without touching the arguments.
            channels = [(signal, signal.n_samples, len(signal.segments)) for signal in signals]
            job = fingerprint(inputs, settings, channels)
            checkpoint = stack.enter_context(resumable(output, job))
            if checkpoint.folder.exists():
                note(f"Resuming the interrupted work on {source.name}.")
        progress = stack.enter_context(progress_bar(source.name))
        yield Work(executor, progress=progress, checkpoint=checkpoint)


@contextmanager
def _processes(jobs: int) -> Iterator[Executor]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    executor = ProcessPoolExecutor(jobs, get_context("spawn"), _serve_parent)
    try:
        yield executor
    except BrokenExecutor as error:
        raise SomnictaError(
            "A worker was stopped, perhaps for lack of memory. Run again, with fewer --jobs."
        ) from error
    finally:
        executor.shutdown(cancel_futures=True)


def _serve_parent() -> None:
    """Leave Ctrl-C to the command, and end with it even if it is killed."""
    import os
    import signal
    from multiprocessing import parent_process
    from threading import Thread

    def follow() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=follow, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    distributed = import_extra("distributed", "cluster", "--scheduler")
    # The client logs a lost connection as a traceback, beside the error that we report.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        distributed.comm.get_address_host_port(address)  # A client fails untidily on a typo.
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SomnictaError(
            f"No Dask scheduler answers at {address}. Start one, and name it as tcp://HOST:PORT."
        ) from error
    with client:
        _check_workers(client, address)
        try:
            yield client.get_executor(pure=False)
        except (distributed.KilledWorker, CancelledError) as error:
            raise SomnictaError(
                f"The cluster at {address} lost its workers or its scheduler. Run again to resume."
            ) from error


def _check_workers(client: Any, address: str) -> None:
    """Refuse workers that would compute other features than this process does."""
    from importlib.metadata import version

    versions = client.run(version, "somnicta", on_error="return")
    if not versions:
        note(f"The scheduler at {address} has no workers yet. Waiting for one.")
    for worker, found in versions.items():
        if found != __version__:
            raise SomnictaError(
                f"The Dask worker at {worker} lacks Somnicta {__version__}. Install that version."
            )
