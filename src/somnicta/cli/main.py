"""The ``somnicta`` command: finds the subcommand, and turns errors into short messages."""

import os
import sys
import warnings
from collections.abc import Sequence

from cyclopts import App, Parameter

from somnicta import __version__
from somnicta.cli.terminal import note
from somnicta.core.errors import SomnictaError, SomnictaWarning

_COMMANDS = {
    "demo": "Simulate a patient and run the whole story, from signal to report.",
    "info": "Describe recordings and feature tables.",
    "features": "Compute one row of features per epoch.",
    "train": "Train a patient's sleep stager.",
    "stage": "Stage sleep in a recording.",
    "compare": "Measure the agreement of two hypnograms.",
    "summarize": "Give the sleep statistics of a hypnogram.",
    "score": "Score seizure alarms or a forecast against chance.",
    "score-detection": "Score seizure detections under the SzCORE rules.",
    "cycles": "Find daily and multi-day cycles of seizures, and their risk by sleep state.",
    "forecast": "Forecast seizures from their history, the clock, markers and sleep.",
    "report": "Write the findings as one HTML page.",
}


def build_app() -> App:
    """The application. Each command's module is imported only when the command runs."""
    app = App(
        name="somnicta",
        help="Stage sleep in long EEG, and score seizure forecasts against chance.",
        version=__version__,
        help_format="markdown",
        default_parameter=Parameter(negative=()),
        result_action="return_none",
    )
    for position, (name, summary) in enumerate(_COMMANDS.items()):
        function = name.replace("-", "_")
        target = f"somnicta.cli.{function}:{function}"
        app.command(target, name=name, help=summary, sort_key=position)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. Bad input exits with status 1 and a message on standard error."""
    # Our matrices are small, so threads in BLAS only slow the start and get in workers' way.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with warnings.catch_warnings():
        warnings.simplefilter("default", SomnictaWarning)
        warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
        try:
            build_app()(arguments)
        except BrokenPipeError:
            # The reader has left, as `head` does. Keep the final flush from failing too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (SomnictaError, OSError) as error:
            note(f"error: {error}")
            raise SystemExit(1) from None
        except KeyboardInterrupt:
            raise SystemExit(130) from None
        except MemoryError:
            note("error: Memory ran out. Give a shorter stretch or fewer channels.")
            raise SystemExit(1) from None
