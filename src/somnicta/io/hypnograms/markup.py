"""Hypnograms in XML: NSRR, Profusion and CyberPSG."""

from datetime import UTC
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from somnicta.core.errors import SomnictaError
from somnicta.core.time import Clock, Ticks, duration_ticks
from somnicta.core.zones import zone_named
from somnicta.io.files import PathLike
from somnicta.io.hypnograms.labels import CODINGS
from somnicta.io.hypnograms.scoring import Scoring
from somnicta.io.options import TableOptions
from somnicta.io.tables.cells import CellError, as_texts, distinct
from somnicta.io.tables.dates import parse_stamps
from somnicta.io.tables.zones import on_clock
from somnicta.io.text import read_text

MAX_TAGS = 3_000_000


def xml_scoring(path: PathLike, options: TableOptions) -> Scoring:
    """The stages in an XML file, whose root element says which kind it is."""
    root, name = _parse(path, options), str(path)
    match root.tag.rpartition("}")[2]:
        case "PSGAnnotation":
            return _nsrr(root, name)
        case "CMPStudyConfig":
            return _profusion(root, name)
        case "AnnotationData":
            return _cyberpsg(root, options, name)
    raise SomnictaError(
        f"{path} is XML with the root <{root.tag[:60]}>. Give an NSRR, Profusion or CyberPSG "
        "file, or export the stages as a table."
    )


def _parse(path: PathLike, options: TableOptions) -> Element:
    text = read_text(path, options.encoding).lstrip()
    if text.count("<") + text.count("=") > MAX_TAGS:
        raise SomnictaError(f"{path} has more than the limit of {MAX_TAGS:,} tags. Split it.")
    try:
        return ElementTree.fromstring(text)
    except DefusedXmlException as error:
        raise SomnictaError(
            f"{path} declares XML entities, which no hypnogram needs and which can exhaust "
            "memory. Export it again without them."
        ) from error
    except ElementTree.ParseError as error:
        raise SomnictaError(f"{path} is damaged XML ({error}). Export it again.") from error


def _nsrr(root: Element, name: str) -> Scoring:
    events = [
        event
        for event in root.iterfind(".//{*}ScoredEvent")
        if _text(event, "EventType").casefold().startswith("stage")
    ]
    # A concept reads "Stage 2 sleep|2".
    labels, which = distinct([_text(event, "EventConcept").split("|")[-1] for event in events])
    return Scoring(
        name=name,
        labels=labels,
        which=which,
        onsets=_seconds(events, "Start", name),
        durations=_seconds(events, "Duration", name),
        epoch=_epoch(root, name),
        codes=CODINGS["rk"],
    )


def _profusion(root: Element, name: str) -> Scoring:
    stages = [(stage.text or "").strip() for stage in root.iterfind(".//{*}SleepStage")]
    labels, which = distinct(stages)
    epoch = _epoch(root, name)
    return Scoring(
        name=name,
        labels=labels,
        which=which,
        onsets=epoch * np.arange(len(stages)),
        durations=np.full(len(stages), epoch),
        epoch=epoch,
        codes=CODINGS["rk"],
    )


def _cyberpsg(root: Element, options: TableOptions, name: str) -> Scoring:
    kinds = {
        _text(kind, "id"): _text(kind, "name") for kind in root.iterfind(".//{*}AnnotationType")
    }
    notes = root.findall(".//{*}Annotation")
    labels, which = distinct([kinds.get(_text(note, "annotationTypeId"), "") for note in notes])
    onsets = _moments([_text(note, "startTimeUtc") for note in notes], name)
    ends = _moments([_text(n, "endTimeUtc") or _text(n, "startTimeUtc") for n in notes], name)
    if (ends < onsets).any():
        raise SomnictaError(f"An annotation in {name} ends before it starts. Correct it.")
    return Scoring(
        name=name,
        labels=labels,
        which=which,
        onsets=onsets,
        durations=ends - onsets,
        clock=Clock("zoned", zone_named(options.timezone) if options.timezone else UTC),
        mixed=True,
    )


def _text(parent: Element, tag: str) -> str:
    """The text of a child, which shares its parent's namespace."""
    return parent.findtext(parent.tag[: parent.tag.find("}") + 1] + tag, "").strip()


def _epoch(root: Element, name: str) -> int:
    return duration_ticks(_text(root, "EpochLength") or 30, f"EpochLength in {name}", positive=True)


def _seconds(events: list[Element], tag: str, name: str) -> Ticks:
    ticks = [duration_ticks(_text(event, tag), f"A {tag} in {name}") for event in events]
    return np.array(ticks, dtype=np.int64)


def _moments(texts: list[str], name: str) -> Ticks:
    try:
        return on_clock(parse_stamps(as_texts(texts), None), UTC, None, name)[0]
    except CellError as error:
        raise SomnictaError(f'In {name}, "{texts[error.row][:60]}" {error.problem}') from None
