"""``somnicta train``."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from somnicta.cli.options import NO_TABLE_FLAGS, TableFlags
from somnicta.cli.recording_options import NO_RECORDING_FLAGS, RecordingFlags
from somnicta.cli.sources import read_seizures, read_source, read_stimulation, schedule_path
from somnicta.cli.terminal import progress_bar, show
from somnicta.cli.workers import NO_WORKER_FLAGS, WorkerFlags
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.work import Work
from somnicta.io.files import check_output
from somnicta.io.hypnograms import read_hypnogram
from somnicta.io.tables import is_table
from somnicta.sleep.screening import POSTICTAL
from somnicta.sleep.stager import SleepStager

_Repeated = Parameter(consume_multiple=False, show_default=False)


def train(
    inputs: Annotated[list[Path], Parameter(name="input")],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    labels: Annotated[tuple[Path, ...], _Repeated] = (),
    method: str = "default",
    base: Annotated[Literal["pretrained"] | None, Parameter(name="--from")] = None,
    min_confidence: float | None = None,
    stimulation: Annotated[tuple[str, ...], _Repeated] = (),
    seizures: Annotated[tuple[Path, ...], _Repeated] = (),
    postictal: str = POSTICTAL,
    json: bool = False,
    recordings: RecordingFlags = NO_RECORDING_FLAGS,
    workers: WorkerFlags = NO_WORKER_FLAGS,
    tables: TableFlags = NO_TABLE_FLAGS,
) -> None:
    """Train a patient's sleep stager, and estimate its accuracy.

    Parameters
    ----------
    inputs
        Recordings or feature tables, one for each --labels. Recordings that share a single
        hypnogram form one timeline.
    output
        The model file to write.
    labels
        A hypnogram for each input, in order. Tables with a stage column need none.
    method
        default, kde, kde-nc, kde-causal, gaussian, gaussian-causal or naive-bayes.
    base
        Personalise the ready-trained scalp stager instead of starting afresh.
    min_confidence
        Use only the epochs that the labels give at least this probability.
    stimulation
        The stimulation frequency in Hz, or a schedule. Give one for all, or one for each input.
    seizures
        Seizures to leave out. Give one table of dates and times, or a table for each input.
    postictal
        How long after a seizure's end epochs are left out.
    json
        Print the figures as JSON.
    """
    check_output(output, [*inputs, *labels, *seizures, *map(schedule_path, stimulation)])
    if base and method != "default":
        raise SomnictaError("--from pretrained has a method of its own. Leave out --method.")
    stager = SleepStager.pretrained() if base else SleepStager(method, epoch=tables.epoch)
    stager.postictal = postictal
    joined = len(labels) == 1 and not any(map(is_table, inputs))
    groups = [inputs] if joined else [[path] for path in inputs]
    _check_counts(
        len(groups), labels=len(labels), stimulation=len(stimulation), seizures=len(seizures)
    )
    sources = [read_source(group, recordings, tables) for group in groups]
    hypnograms = [read_hypnogram(path, tables) for path in labels]
    if min_confidence is not None:
        if not hypnograms:
            raise SomnictaError("--min-confidence needs --labels from somnicta stage.")
        hypnograms = [hypnogram.confident(min_confidence) for hypnogram in hypnograms]
    with workers.executor() as executor, progress_bar("Training") as progress:
        stager = (stager.adapt if base else stager.fit)(
            sources,
            hypnograms or None,
            stimulation=_one_or_each([read_stimulation(text, tables) for text in stimulation]),
            seizures=_one_or_each([read_seizures(path, tables) for path in seizures]),
            validate=True,
            work=Work(executor, progress=progress),
        )
    stager.save(output)
    _report(stager, output, as_json=json)


def _check_counts(inputs: int, **flags: int) -> None:
    for flag, count in flags.items():
        if count not in (0, inputs) and (count > 1 or flag == "labels"):
            raise SomnictaError(
                f"There are {inputs} inputs and {count} --{flag}. Give --{flag} once for each."
            )


def _one_or_each(values: list[object]) -> object:
    return values if len(values) > 1 else next(iter(values), None)


def _report(stager: SleepStager, output: Path, *, as_json: bool) -> None:
    model, validation = stager.model, stager.validation
    counts = ", ".join(f"{count:,} {stage}" for stage, count in stager.label_counts.items())
    source = f" of {quoted(model.channels)}" if model.channels else ""
    estimate = validation or "There are too few labels to estimate its accuracy."
    figures: dict[str, object] = {"method": model.method, "channels": model.channels}
    figures["labels"] = stager.label_counts
    if validation:
        figures |= {"validation": validation.scheme, "optimistic": validation.optimistic}
        figures |= validation.agreement.to_dict()
    show(
        f"Trained on {counts} epochs{source}.\n{estimate}\nWrote {output}.",
        figures,
        as_json=as_json,
    )
