"""The names that people give to the columns that we look for."""

import re

from somnicta.core.errors import SomnictaError, quoted
from somnicta.core.stages import folded
from somnicta.io.options import TableOptions, by_key

# Without case, accents, punctuation or unit. Where a table has several, the earlier wins.
_SYNONYMS = {
    "onset": "onset onsettime start starttime startdatetime onsetdatetime begin begintime "
    "seizureonset seizureonsettime szonset szstart seizurestart seizurestarttime "
    "seizuretime eegonset alarmtime alarmonset detectiontime eventtime eventstart epochstart "
    "recordingstart from debut heurededebut beginn startzeit anfangszeit inicio",
    "time": "time timestamp datetime dateandtime t times clocktime timeofday localtime "
    "elapsed elapsedtime acqtime heure zeit uhrzeit hora",
    "date": "date startdate onsetdate seizuredate eventdate datum fecha",
    "end": "end endtime enddatetime stop stoptime offset offsettime seizureend seizureendtime "
    "seizureoffset szoffset szend eventend recordingend to until "
    "fin heuredefin ende endzeit",
    "end_date": "enddate stopdate offsetdate",
    "duration": "duration dur length seizureduration eventduration recordingduration "
    "duree dauer duracion",
    "epoch": "epoch epochnumber epochno epochindex epoche epoque",
    "stage": "stage stages sleepstage sleepstages sleepstate state hypnogram hypno "
    "stade stadium schlafstadium",
    "event": "trialtype eventtype annotation annotations event description label labels "
    "evenement ereignis",
    "patient": "patient patientid subject subjectid participant participantid infant",
    "probability": "probability prob proba p seizureprobability yprob yproba",
    "score": "score risk riskscore forecast prediction yscore firingpower",
    "frequency": "frequency freq hz stimulationfrequency stimfrequency stimfreq rate",
    "count": "seizures nseizures seizurecount numberofseizures count",
    "timezone": "timezone tz",
}
SYNONYMS = {role: tuple(words.split()) for role, words in _SYNONYMS.items()}
KNOWN_NAMES = frozenset(word for words in SYNONYMS.values() for word in words)

_UNITS = {
    "us": "us μs usec microseconds uutc",
    "ms": "ms msec milliseconds",
    "s": "s sec secs second seconds unix posix",
    "min": "min mins minute minutes",
    "h": "h hr hrs hour hours",
    "d": "d day days",
    "%": "% pct percent",
    "hz": "hz",
    "utc": "utc gmt",
    "local": "local",
}
UNITS = {word: unit for unit, words in _UNITS.items() for word in words.split()}
_BRACKETED = re.compile(r"(.*?)[(\[]([^()\[\]]*)[)\]]")
_SUFFIXED = re.compile(r"(.+?)(?:[ _]in)?[ _,./-]+([^ _,./-]+)")
_LONGEST_NAME = 100


def name_and_unit(heading: str) -> tuple[str, str]:
    """A heading such as ``"Start time (s)"`` as ``("starttime", "s")``."""
    name, unit = folded(heading[:_LONGEST_NAME]).strip(), ""
    if bracketed := _BRACKETED.fullmatch(name):
        name, unit = bracketed[1], bracketed[2].strip().removeprefix("in ")
    elif (suffixed := _SUFFIXED.fullmatch(name)) and suffixed[2] in UNITS:
        name, unit = suffixed[1], suffixed[2]
    return re.sub(r"[\W_]", "", name), UNITS.get(unit.split(" ")[0], unit)


def chosen_columns(options: TableOptions) -> dict[str, list[str]]:
    """The headings that the user has given to each role."""
    chosen = by_key(options.columns, "--column")
    if strange := set(chosen) - set(SYNONYMS):
        raise SomnictaError(
            f"--column names the role {quoted(strange)}. The roles are: {', '.join(SYNONYMS)}."
        )
    return chosen
