"""What the benchmark scripts share: real data, timing beside a peer, and peak memory."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

_REPORT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def data() -> Path:
    """The folder of real data."""
    if "SOMNICTA_DATA" not in os.environ:
        sys.exit("Set SOMNICTA_DATA to the folder of real data.")
    return Path(os.environ["SOMNICTA_DATA"])


def best_time(job: Callable[[], object], repeats: int = 5) -> float:
    """Seconds that the quickest of several runs takes."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def command(*arguments: object) -> list[str]:
    """The words of a ``somnicta`` command line."""
    return [sys.executable, "-m", "somnicta", *map(str, arguments)]


def process_time(words: list[str], repeats: int = 3) -> float:
    """Seconds that a whole process takes, at best."""
    return best_time(lambda: subprocess.run(words, check=True, capture_output=True), repeats)


def peak_megabytes(words: list[str]) -> float:
    """Peak resident memory of a process on Linux, mapped pages included."""
    # A child starts with its parent's peak, so a small process stands in between.
    return int(subprocess.check_output([sys.executable, "-c", _REPORT_PEAK, *words])) / 1024


def report(job: str, ours: float, peer: float | None = None) -> None:
    """Print one timing, and its ratio to the peer's."""
    beside = "" if peer is None else f"   peer {peer:8.3f} s   {peer / ours:7.1f}x"
    print(f"{job:<60} {ours:9.4f} s{beside}", flush=True)
