"""The number keys to press for a value in the question, if it can be put in the manual's own unit."""

import re
from collections.abc import Sequence

from locans.text.quantities import CLOCK, UNITS, Quantity

# What a step on the number keys can ask for, by its words.
_ASKS = {
    "clock": r"\bclock\b|\b(?:current|correct) time\b|\btime of day\b",
    "share": r"\bpower\b|\blevel\b|%",
    "weight": r"\bweight\b",
    "temperature": r"\btemperature\b",
    "time": r"\btimer?\b|\bminutes?\b|\bhours?\b",
}


def digits_for(values: Sequence[Quantity], step: str, before: str, section: str) -> tuple[str, str] | None:
    """The keys, and the value as they enter it. `before` is the step before, and `section` all the text."""
    asked = _asked(step) or _asked(before)
    value = next((v for v in values if _measure(v) == asked or (v.unit == CLOCK and asked == "time")), None)
    if value is None:
        return None
    if value.unit == CLOCK:
        return _sixtieths(round(value.amount), "") if value.amount < 6000 else None
    if asked == "share":
        if "%" in step and "level" not in step.lower():
            return f"{value.amount:.0f}", f"{value.amount:.0f}%"
        level = value.amount / 10
        return (f"{level:.0f}", f"level {level:.0f} of 10") if level in range(11) else None
    units = _units(step, asked) or _units(section, asked)
    if asked == "time":
        return _time(round(value.to("s") or 0), _units(step, asked), section)
    if len(units) != 1:
        return None
    (unit,) = units
    amount = f"{value.to(unit):.{1 if unit in ('kg', 'lb') else 0}f}"
    return (amount.replace(".", "").lstrip("0"), f"{amount} {unit}") if float(amount) > 0 else None


def _asked(text: str) -> str:
    found = [(match.start(), name) for name, asks in _ASKS.items() if (match := re.search(asks, text, re.I))]
    return min(found, key=lambda pair: pair[0])[1] if found else ""


def _measure(value: Quantity) -> str:
    return "clock" if value.unit == CLOCK else UNITS[value.unit].measures if value.unit else ""


def _units(text: str, measure: str) -> set[str]:
    """Those of a measure that a text speaks of. A single letter counts only after a number."""
    return {
        name
        for name, unit in UNITS.items()
        if unit.measures == measure
        and any(
            len(m[2]) > 1 or m[1]
            for m in re.finditer(rf"(\d ?)?(?<![a-z'’])({unit.spelled})\b", text.lower())
        )
    }


def _time(seconds: int, units: set[str], section: str) -> tuple[str, str] | None:
    """A keypad takes minutes and seconds, unless the step names other units."""
    if "h" in units:
        if units == {"h"}:
            return (str(seconds // 3600), f"{seconds // 3600} h") if not seconds % 3600 else None
        return _sixtieths(seconds // 60, " h") if not seconds % 60 and "s" not in units else None
    if units == {"min"} and not re.search(r"(?i)\d:\d\d|second", section):
        return (str(seconds // 60), f"{seconds // 60} min") if not seconds % 60 else None
    return _sixtieths(seconds, " min") if 0 < seconds < 6000 else None


def _sixtieths(amount: int, unit: str) -> tuple[str, str]:
    large, small = divmod(amount, 60)
    return str(100 * large + small), f"{large}:{small:02}{unit}"
