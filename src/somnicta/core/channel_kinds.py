"""What each channel measures, as far as its label and unit tell."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

BRAIN_KINDS = ("eeg", "ieeg")


class Description(NamedTuple):
    """What a file says of a channel. `kind` is empty where it declares none."""

    name: str
    unit: str = ""
    kind: str = ""


def _words(anywhere: str, whole: str) -> re.Pattern[str]:
    """Stems that count wherever they stand, and short words that count only on their own."""
    return re.compile(rf"{anywhere}|(?<![a-z])(?:{whole})(?![a-z])")


# In order of precedence: exports put "EEG" before every label, as in "EEG EKG1-Ref".
_KIND_WORDS = {
    "ecg": _words("ecg|ekg|cardi", "heart"),
    "trig": _words("trig|status|event|mark|annot|photic|sync", "sti|stim|trg|ttl|mkr|mk"),
    "eog": _words("eog|eye|ocul", r"[lr]oc(?!\d)"),
    "emg": _words("emg|chin|menton|submental|tibial|jambe", "[lr]?legs?|[lr]?arm|[lr]?delt"),
    "resp": _words(
        "resp|flow|thor|abd|chest|nasal|snor|therm|effort|cannula|ribcage", r"(?:rip|sum)(?!\s?\d)"
    ),
    "misc": _words(
        "s[ap]o2|oxy|puls|pleth|temp(?!or)|posi|body|light|batter|voltage|imp.{1,2}dan|audio"
        "|sound|accel|gyro|activi|press|cpap|co2|hypno|stage",
        r"imp|hr|pr|ppg|osat|pos|mic|acc|aux|gsr|eda|vns|ibi|dc(?=\s?0\d)",
    ),
    "ieeg": _words("seeg|ieeg|ecog|lfp|depth|hipp|amyg|thalam", "dbs|stn|gpi|grid|strip"),
}
_PREFIX = re.compile(r"^(?:eeg|pol|seeg|ieeg|ecog|lfp)[\s_:.-]+")
_REFERENCE = re.compile(r"[\s_-]+(?:ref|le|avg|org)\d?$")
_CONTACT = re.compile(r"([a-z]+'?)[\s_]?(\d{1,3})(?!\d)")
_SCALP_SITE = r"(?:fp|af|ft|fc|tp|cp|po|[fctpoi])(?:z|10|[1-9])"
_SCALP = re.compile(rf"{_SCALP_SITE}(?:{_SCALP_SITE}|[am][12])?(?![a-z\d'])")
_SCALP_ONLY = re.compile(r"(?:fp[12]|(?:fp|f|c|p|o)z)(?![a-z\d])")
_MASTOIDS = re.compile(r"[am][12](?:[\s:/-]?[am][12])?")
_EYES = re.compile(r"e[12](?:[\s:/-]?(?:[am][12]|e[12]|fpz))?")
_PLACEHOLDER = re.compile(r"[-.\s]+(?:\d+|\(\d+\))?")
_COUNTING_WORDS = {"eeg", "e", "ch", "chan", "channel", "sig", "signal", "dc", "aux", "exg", "x"}
_LEAST_CONTACTS = 4
_OTHER_QUANTITY = re.compile(r"%|.*ohms?|bpm|hz|.*(?:°|deg).*|cmh2o|mmhg|m?g|db|lx|pa|m?s|.+/.+")


def electrode(label: str) -> str:
    """A label without its type and common reference: ``"EEG C3-Ref"`` gives ``"c3"``."""
    return _REFERENCE.sub("", _PREFIX.sub("", label.strip().casefold())).rstrip(".")


@lru_cache(maxsize=16)  # The files of one recording mostly share a montage.
def channel_kinds(montage: tuple[Description, ...]) -> tuple[str, ...]:
    """The kind of each channel, or an empty text where nothing tells.

    The montage is judged as a whole, because ``C3`` is a scalp site beside ``Cz`` but a depth
    contact between ``C2`` and ``C4``.
    """
    series = _contact_series([electrode(channel.name) for channel in montage])
    return tuple(_kind(channel, series) for channel in montage)


def _kind(channel: Description, series: set[str]) -> str:
    label, site = channel.name.casefold(), electrode(channel.name)
    named = next((kind for kind, words in _KIND_WORDS.items() if words.search(label)), "")
    if channel.kind not in ("", *BRAIN_KINDS):
        return channel.kind
    if _OTHER_QUANTITY.fullmatch(channel.unit.casefold()) or _PLACEHOLDER.fullmatch(label):
        return named if named not in ("", "ieeg") else "misc"
    contact = _CONTACT.match(site)
    stem = contact[1] if contact and contact[1] in series else ""
    if channel.kind == "ieeg" or (stem and stem not in _COUNTING_WORDS):
        # Shafts are named freely: "HR1" is in the right hippocampus, and no heart rate.
        return named if named not in ("", "misc") else channel.kind or "ieeg"
    if named:
        return named
    if not stem and _EYES.fullmatch(site):
        return "eog"
    if _MASTOIDS.fullmatch(site):
        return "ref"
    return "eeg" if _SCALP.match(site) or "eeg" in label else channel.kind


def _contact_series(sites: Sequence[str]) -> set[str]:
    """The names that are numbered like the contacts of one shaft, strip or grid."""
    numbers = defaultdict(set)
    for site in sites:
        for name, number in _CONTACT.findall(site):
            numbers[name].add(int(number))
    has_cap = any(map(_SCALP_ONLY.match, sites))

    def is_series(name: str, found: set[int]) -> bool:
        if all(_SCALP.match(f"{name}{number}") for number in found):
            return not has_cap and found.issuperset(range(1, _LEAST_CONTACTS + 2))
        return any(found.issuperset(range(low, low + _LEAST_CONTACTS)) for low in found)

    return {name for name, found in numbers.items() if is_series(name, found)}
