"""Staging files into a hypnogram file, for one recording or for each in a manifest."""

from collections import Counter
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from somnicta.cli.options import TableFlags
from somnicta.cli.recording_options import RecordingFlags
from somnicta.cli.sources import read_seizures, read_source, read_stimulation, schedule_path
from somnicta.cli.terminal import note, show
from somnicta.cli.workers import long_work
from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.plain import text_table
from somnicta.core.recording import Recording
from somnicta.core.stages import UNKNOWN
from somnicta.core.time import describe_duration
from somnicta.io.checkpoints import Finished, fingerprint
from somnicta.io.files import check_output
from somnicta.io.hypnograms import check_hypnogram_name, write_hypnogram
from somnicta.io.manifests import Entry, read_manifest
from somnicta.sleep.inputs import channels_for
from somnicta.sleep.review import epochs_to_review
from somnicta.sleep.stager import SleepStager


@dataclass(frozen=True)
class StagingJob:
    """The arguments of ``somnicta stage`` that decide what is written."""

    inputs: tuple[Path, ...]
    output: Path
    model: Path | None
    causal: bool
    stimulation: str | None
    seizures: Path | None
    postictal: str
    drift: bool
    plot: Path | None
    recordings: RecordingFlags
    tables: TableFlags

    @property
    def files(self) -> list[Path | None]:
        """Every file that the job reads."""
        return [*self.inputs, self.model, self.seizures, schedule_path(self.stimulation)]

    def run(self, executor: Executor | None) -> Hypnogram:
        """Stage the inputs, and write the hypnogram and its figure."""
        self._check_outputs()
        stager = SleepStager.load(self.model) if self.model else SleepStager.pretrained()
        stager.postictal = self.postictal
        source = read_source(self.inputs, self.recordings, self.tables)
        if isinstance(source, Recording):
            picked = channels_for(stager.model, source)
            if len(source.signals) > 1 and not source.chosen:
                note(f"Staging from {quoted(picked.channels)}. Pick others with --channel.")
            source = picked
        with long_work(source, executor, self.output, self.files, self) as work:
            hypnogram = stager.stage(
                source,
                self.causal,
                stimulation=read_stimulation(self.stimulation, self.tables),
                seizures=read_seizures(self.seizures, self.tables),
                drift=self.drift,
                work=work,
            )
            write_hypnogram(hypnogram, self.output)
        if self.plot:
            from somnicta.report import save_figure, staging_figure

            signal = source if isinstance(source, Recording) else None
            save_figure(staging_figure(hypnogram, signal), self.plot)
        return hypnogram

    def for_entry(self, entry: Entry) -> "StagingJob":
        """The job for one row of a manifest, whose cells take the place of the flags."""
        return replace(
            self,
            inputs=(entry.recording,),
            output=self.output / entry.output,
            model=entry.model or self.model,
            stimulation=entry.stimulation or self.stimulation,
            seizures=entry.seizures or self.seizures,
            recordings=replace(self.recordings, channel=entry.channels or self.recordings.channel),
        )

    def _check_outputs(self) -> None:
        check_hypnogram_name(self.output)
        check_output(self.output, self.files)
        check_output(self.plot, self.files)
        if self.plot:
            from somnicta.report import check_figure_name

            check_figure_name(self.plot)


def stage_cohort(
    job: StagingJob, manifest: Path, executor: Executor | None, *, as_json: bool
) -> None:
    """Stage each row of a manifest that is not done yet. One that fails does not stop the rest."""
    jobs = [job.for_entry(entry) for entry in read_manifest(manifest, job.tables)]
    if job.output.is_file():
        raise SomnictaError(f"{job.output} is a file. With --manifest, -o names a folder.")
    job.output.mkdir(parents=True, exist_ok=True)
    inputs = {path.resolve() for each in jobs for path in (manifest, *each.files) if path}
    outcomes = []
    for number, each in enumerate(jobs, start=1):
        note(f"{number} of {len(jobs)}: {each.inputs[0]}")
        status, detail = _attempt(each, inputs, executor)
        outcomes.append(_Outcome(str(each.inputs[0]), str(each.output), status, detail))
    rows = [(outcome.output, outcome.status, outcome.detail) for outcome in outcomes]
    figures = {"recordings": [outcome._asdict() for outcome in outcomes]}
    show(text_table(rows, "<<<"), figures, as_json=as_json)
    if failed := [outcome.recording for outcome in outcomes if outcome.status == "failed"]:
        raise SomnictaError(
            f"{len(failed)} of {len(jobs)} recordings failed: {quoted(failed)}. "
            "Run again to retry only those."
        )


class _Outcome(NamedTuple):
    recording: str
    output: str
    status: str
    detail: str


def _attempt(job: StagingJob, inputs: set[Path], executor: Executor | None) -> tuple[str, str]:
    """Run one of a cohort's jobs unless it is done, and tell its status and the details."""
    finished, target = Finished(job.output.parent), job.output.resolve()
    try:
        check_output(job.output, inputs.intersection([target, *target.parents]))
        name = fingerprint(job.files, job)
        if finished.holds(job.output, name):
            return "kept", "staged by an earlier run"
        summary = _summary(job.run(executor))
        finished.add(job.output, name)
    except (SomnictaError, OSError, MemoryError) as error:
        cause = "Out of memory." if isinstance(error, MemoryError) else str(error)
        note(f"error: {cause}")
        return "failed", cause
    return "staged", summary


def show_staging(hypnogram: Hypnogram, review: int, *, as_json: bool) -> None:
    """Print how the epochs were staged, and those most worth a check."""
    doubtful = epochs_to_review(hypnogram, review) if review else slice(0)
    columns = (hypnogram.onsets, hypnogram.stages, hypnogram.confidence)
    rows = list(zip(*(column[doubtful].tolist() for column in columns), strict=True))
    header = ("onset", "stage", "confidence")
    text = _summary(hypnogram)
    if rows:
        cells = [(f"{onset:.10g}", stage, f"{confidence:.2f}") for onset, stage, confidence in rows]
        text += "\n\nMost worth a check:\n" + text_table([header, *cells], "><>")
    figures = {
        "n_epochs": len(hypnogram),
        "stages": Counter(hypnogram.stages.tolist()),
        "reasons": _reasons(hypnogram),
        "review": [dict(zip(header, row, strict=True)) for row in rows],
    }
    show(text, figures, as_json=as_json)


def _summary(hypnogram: Hypnogram) -> str:
    counts = Counter(hypnogram.stages.tolist())
    parts = [f"{counts[stage]:,} {stage}" for stage in hypnogram.stage_set]
    if counts[UNKNOWN]:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in _reasons(hypnogram).items())
        parts.append(f"{counts[UNKNOWN]:,} {UNKNOWN} ({reasons})")
    length = describe_duration(len(hypnogram) * hypnogram.epoch)
    return f"{len(hypnogram):,} epochs, {length}: {', '.join(parts)}"


def _reasons(hypnogram: Hypnogram) -> dict[str, int]:
    reasons = [] if hypnogram.reasons is None else hypnogram.reasons.tolist()
    return dict(Counter(filter(None, reasons)).most_common())
