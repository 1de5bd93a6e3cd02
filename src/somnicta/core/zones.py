"""Time zones as users name them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from somnicta.core.errors import SomnictaError

_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])([01]?\d)(?::?([0-5]\d))?", re.IGNORECASE)


def zone_named(zone: str | tzinfo) -> tzinfo:
    """The zone with a name such as ``"Europe/Paris"``, or a fixed offset such as ``"+01:00"``."""
    if isinstance(zone, tzinfo):
        return zone
    if zone.upper() in ("UTC", "GMT", "Z"):
        return UTC
    if offset := _OFFSET.fullmatch(zone):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise SomnictaError(
            f'There is no time zone "{zone}". Name one as in Europe/Paris, or give a fixed offset '
            "as in +01:00."
        ) from None


def in_zone(moment: datetime | None, zone: str | tzinfo | None, name: str) -> datetime | None:
    """A start time in a zone: a bare one is read on that zone's clock, a zoned one is converted.

    A bare time that the zone skips or repeats is an error. `name` is what messages call its source.
    """
    if zone is None or moment is None:
        return moment
    local = zone_named(zone)
    if moment.tzinfo is not None:
        return moment.astimezone(local)
    if local.utcoffset(moment) != local.utcoffset(moment.replace(fold=1)):
        raise SomnictaError(
            f"{name} starts at {moment}, in the hour when the clocks changed in {local}. "
            "Give the device's fixed offset, as in --timezone +01:00."
        )
    return moment.replace(tzinfo=local)
