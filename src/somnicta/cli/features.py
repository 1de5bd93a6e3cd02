"""``somnicta features``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from somnicta.cli.options import NO_TABLE_FLAGS, TableFlags
from somnicta.cli.recording_options import NO_RECORDING_FLAGS, RecordingFlags
from somnicta.cli.sources import read_stimulation, schedule_path
from somnicta.cli.terminal import note
from somnicta.cli.workers import NO_WORKER_FLAGS, WorkerFlags, long_work
from somnicta.core.errors import quoted
from somnicta.io.feature_tables import write_feature_table
from somnicta.io.files import check_output
from somnicta.io.hypnograms import read_hypnogram
from somnicta.io.tables.writing import check_table_name
from somnicta.sleep.export import compute_features


def features(
    recording: list[Path],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    method: str = "default",
    labels: Path | None = None,
    stimulation: str | None = None,
    recordings: RecordingFlags = NO_RECORDING_FLAGS,
    workers: WorkerFlags = NO_WORKER_FLAGS,
    tables: TableFlags = NO_TABLE_FLAGS,
) -> None:
    """Compute one row of features per epoch. A row that fails the signal checks is left empty.

    Parameters
    ----------
    recording
        Files or a folder, which form one timeline.
    output
        The table to write (.csv, .tsv, or either with .gz).
    method
        Whose features to compute: a method of train, or pretrained.
    labels
        A hypnogram, to fill a stage column.
    stimulation
        The stimulation frequency in Hz, or a schedule with onset, duration and frequency.
    """
    inputs = [*recording, labels, schedule_path(stimulation)]
    check_output(output, inputs)
    check_table_name(output)
    source = recordings.read(recording, tables.timezone)
    hypnogram = read_hypnogram(labels, tables) if labels else None
    settings = ("features", method, stimulation, recordings, tables)
    with (
        workers.executor() as executor,
        long_work(source, executor, output, inputs, settings) as work,
    ):
        table = compute_features(
            source,
            hypnogram,
            method=method,
            epoch=tables.epoch,
            stimulation=read_stimulation(stimulation, tables),
            work=work,
        )
        write_feature_table(table, output)
    note(f"Wrote {len(table):,} epochs of {quoted(table.channels)} to {output}.")
