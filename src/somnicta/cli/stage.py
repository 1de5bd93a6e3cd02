"""``somnicta stage``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from somnicta.cli.options import NO_TABLE_FLAGS, TableFlags
from somnicta.cli.recording_options import NO_RECORDING_FLAGS, RecordingFlags
from somnicta.cli.staging_job import StagingJob, show_staging, stage_cohort
from somnicta.cli.workers import NO_WORKER_FLAGS, WorkerFlags
from somnicta.core.errors import SomnictaError
from somnicta.sleep.screening import POSTICTAL


def stage(
    inputs: Annotated[tuple[Path, ...], Parameter(name="input", show_default=False)] = (),
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    model: Path | None = None,
    causal: bool = False,
    stimulation: str | None = None,
    seizures: Path | None = None,
    postictal: str = POSTICTAL,
    drift: bool = False,
    review: int = 0,
    plot: Path | None = None,
    manifest: Path | None = None,
    json: bool = False,
    recordings: RecordingFlags = NO_RECORDING_FLAGS,
    workers: WorkerFlags = NO_WORKER_FLAGS,
    tables: TableFlags = NO_TABLE_FLAGS,
) -> None:
    """Stage sleep in a recording. An interrupted run resumes when it is repeated.

    Parameters
    ----------
    inputs
        Files or a folder, which form one timeline, or one table of features.
    output
        The hypnogram to write (.tsv, .csv or .edf). With --manifest, a folder.
    model
        A model from train. The default is the ready-trained one, for scalp EEG.
    causal
        Use no sample after each epoch's end, as a forecast needs.
    stimulation
        The stimulation frequency in Hz, or a schedule with onset, duration and frequency.
    seizures
        A table of seizures, which are staged UNKNOWN.
    postictal
        How long after a seizure's end epochs stay UNKNOWN.
    drift
        Map the recording's features onto those of training first.
    review
        List this many epochs that are most worth an expert's check.
    plot
        Also draw the hypnogram (.png, .svg or .pdf).
    manifest
        Stage a cohort: a table with a recording column, and perhaps output, model, channel,
        stimulation and seizures.
    json
        Print the figures as JSON.
    """
    if bool(inputs) == bool(manifest):
        raise SomnictaError("Give either the recording to stage or --manifest.")
    if manifest and (plot or review):
        raise SomnictaError(
            "--plot and --review serve one recording. Leave them out with --manifest."
        )
    if review < 0:
        raise SomnictaError(f"--review is {review}, but must be a number of epochs.")
    job = StagingJob(
        inputs,
        output,
        model,
        causal,
        stimulation,
        seizures,
        postictal,
        drift,
        plot,
        recordings,
        tables,
    )
    with workers.executor() as executor:
        if manifest:
            stage_cohort(job, manifest, executor, as_json=json)
        else:
            show_staging(job.run(executor), review, as_json=json)
