"""Reading a hypnogram from a file of any supported format, or from YASA."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from somnicta.core.errors import SomnictaError
from somnicta.core.hypnogram import Hypnogram
from somnicta.core.stages import stage_name
from somnicta.core.time import duration_ticks
from somnicta.core.zones import in_zone
from somnicta.io.files import PathLike
from somnicta.io.hypnograms.scoring import Scoring, to_hypnogram
from somnicta.io.hypnograms.tabular import table_scoring
from somnicta.io.options import DEFAULT_OPTIONS, TableOptions
from somnicta.io.tables.cells import distinct
from somnicta.io.tables.formats import suffix_of
from somnicta.io.tables.reading import read_table
from somnicta.io.text import check_file


def read_hypnogram(
    source: PathLike | Any, options: TableOptions = DEFAULT_OPTIONS, **settings: Any
) -> Hypnogram:
    """Read sleep stages.

    Parameters
    ----------
    source
        A table (CSV, TSV, xlsx) with a row per epoch or per run of a stage, BIDS events, a text
        file with one label per line, EDF+ annotations, NSRR, Profusion or CyberPSG XML, or a
        ``yasa.Hypnogram``.
    options
        What the file cannot say about itself.
    **settings
        Fields of `TableOptions`, as in ``coding="aasm"`` or ``timezone="Europe/Paris"``.

    Returns
    -------
    Hypnogram
        An epoch for all the time from the first row to the last, ``UNKNOWN`` where not scored.
    """
    options = replace(options, **settings)
    return to_hypnogram(_scoring(source, options), options)


def _scoring(source: Any, options: TableOptions) -> Scoring:
    if hasattr(source, "hypno"):
        return _from_yasa(source, options)
    if not isinstance(source, str | os.PathLike):
        raise SomnictaError(
            f"A {type(source).__name__} is no file of stages. Give a path, or build the "
            "hypnogram with Hypnogram.from_stages."
        )
    check_file(source)
    if suffix_of(source) in (".edf", ".bdf"):
        return _from_edf(source, options)
    if suffix_of(source) == ".xml":
        from somnicta.io.hypnograms.markup import xml_scoring

        return xml_scoring(source, options)
    return table_scoring(read_table(source, options))


def _from_edf(path: PathLike, options: TableOptions) -> Scoring:
    from somnicta.io.edf.annotations import read_annotations

    notes = read_annotations(path)
    labels, which = distinct([text.strip() for text in notes.texts])
    return Scoring(
        name=str(path),
        labels=labels,
        which=which,
        onsets=notes.onsets,
        durations=notes.durations,
        start=in_zone(notes.start, options.timezone, str(path)),
        mixed=True,
    )


def _from_yasa(source: Any, options: TableOptions) -> Scoring:
    name = "the YASA hypnogram"
    labels, which = distinct(list(map(str, source.hypno)))
    epoch = duration_ticks(1 / source.sampling_frequency, positive=True)
    start = None if source.start is None else source.hypno.index[0].to_pydatetime()
    probabilities = {} if source.proba is None else source.proba
    return Scoring(
        name=name,
        labels=labels,
        which=which,
        onsets=epoch * np.arange(len(which)),
        durations=np.full(len(which), epoch),
        start=in_zone(start, options.timezone, name),
        epoch=epoch,
        probabilities={stage_name(s): np.asarray(p, float) for s, p in probabilities.items()},
    )
