"""Numbers, times and amounts with units, in digits or in English words."""

import re
from typing import NamedTuple

from text_to_num import alpha2digit


class Unit(NamedTuple):
    measures: str
    spelled: str  # a pattern, in lower case
    size: float = 1.0  # in the first unit that measures the same
    zero: float = 0.0  # its reading when that first unit reads 0


UNITS = {
    "s": Unit("time", "s|secs?|seconds?"),
    "min": Unit("time", "mins?|minutes?", 60),
    "h": Unit("time", "h|hrs?|hours?", 3600),
    "g": Unit("weight", "g|grams?"),
    "kg": Unit("weight", "kgs?|kilos?|kilograms?", 1000),
    "oz": Unit("weight", "oz|ounces?", 28.3495),
    "lb": Unit("weight", "lbs?|pounds?", 453.592),
    "ml": Unit("volume", "ml|millilit(?:re|er)s?"),
    "l": Unit("volume", "l|lit(?:re|er)s?", 1000),
    "fl oz": Unit("volume", "fl[- .]*oz|fluid ounces?", 29.5735),
    "°C": Unit("temperature", "(?:°|º|degrees?) ?c(?:elsius|entigrade)?|℃|celsius"),
    "°F": Unit("temperature", "(?:°|º|degrees?) ?f(?:ahrenheit)?|℉|fahrenheit", 5 / 9, 32),
    "°": Unit("degrees", "°|º|degrees?"),  # of an unstated scale, so it converts to nothing
    "%": Unit("share", "%|percent|per cent"),
    "rpm": Unit("speed", "rpm"),
    "W": Unit("power", "w|watts?"),
}
CLOCK = "clock"  # the unit of 1:30 or 1:02:03, read as seconds; whether it is a time of day is for the caller

_UNIT = "|".join(f"(?:{unit.spelled})" for unit in UNITS.values())
_NUMBER = r"\d{1,9}(?:\.\d{1,9})?"
_QUANTITY = re.compile(
    rf"(?<![\w.:])(?:(\d{{1,3}}(?::[0-5]\d){{1,2}}(?:\.\d{{1,3}})?)(?!\d)"
    rf"|({_NUMBER})(?![\d:])(?:[- ]?({_UNIT})(?![a-z]))?)",
    re.IGNORECASE,
)
_ORDINAL = re.compile(r"\b(firsts?|seconds?|thirds?|[a-z]{1,12}ths?)\b", re.IGNORECASE)
_FRACTIONS = {"half": 0.5, "quarter": 0.25, "3 quarters": 0.75, "3-quarters": 0.75}
_FRACTION = "|".join(_FRACTIONS)
_LONG_UNIT = "(?:second|minute|hour|pound|ounce|kilo|kilogram|litre|liter)"


class Quantity(NamedTuple):
    amount: float
    unit: str  # a key of `UNITS`, `CLOCK`, or empty for a bare number
    start: int = 0  # of its place in the text
    end: int = 0

    def to(self, unit: str) -> float | None:
        """The amount in another unit, or None if that measures something else."""
        own, other = UNITS.get(self.unit), UNITS.get(unit)
        if own and other and own.measures == other.measures:
            return (self.amount - own.zero) * own.size / other.size + other.zero
        return self.amount if unit == self.unit else None


def with_digits(text: str) -> str:
    """ "Seventy-five" as "75", and "an hour and a half" as "1.5 hour". Ordinals stay words."""

    def rewrite(pattern: str, replacement: object) -> None:
        nonlocal text
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)  # type: ignore[call-overload]

    def plus(number: str, fraction: str) -> str:
        return f"{float(number) + _FRACTIONS[fraction.lower()]:g}"

    rewrite(r"\ba (?=hundred|thousand|million)", "one ")
    pieces = _ORDINAL.split(text)
    text = "".join(
        piece if n % 2 else alpha2digit(piece, "en", threshold=0) for n, piece in enumerate(pieces)
    )
    rewrite(r"(?<=\d),(?=\d{3}\b)", "")
    rewrite(r"(?<=\d),(?=\d\d?\b)", ".")
    rewrite(r"\b(\d{1,9})(h|min)(?=\d)", r"\1\2 ")
    rewrite(rf"\b({_NUMBER}) and (?:a )?({_FRACTION})\b", lambda m: plus(m[1], m[2]))
    rewrite(
        rf"\b(?:a )?({_FRACTION})(?: of)?(?: an?)?[- ](?={_LONG_UNIT}\b)", lambda m: plus("0", m[1]) + " "
    )
    rewrite(rf"\ban? (?={_LONG_UNIT}\b)", "1 ")
    rewrite(
        rf"\b({_NUMBER}) ({_LONG_UNIT}s?) and (?:a )?({_FRACTION})\b", lambda m: f"{plus(m[1], m[3])} {m[2]}"
    )
    return text


def quantities(text: str) -> list[Quantity]:
    """Those in a text that `with_digits` has written. "1 minute 30 seconds" is one, of 90 s."""
    found: list[Quantity] = []
    for match in _QUANTITY.finditer(text):
        if match[1]:
            fields = reversed(match[1].split(":"))
            new = Quantity(sum(float(field) * 60**n for n, field in enumerate(fields)), CLOCK, *match.span())
        else:
            spelled = (match[3] or "").lower()
            unit = next((name for name, unit in UNITS.items() if re.fullmatch(unit.spelled, spelled)), "")
            new = Quantity(float(match[2]), unit, *match.span())
        if found and (whole := _joined(found[-1], new, text[found[-1].end : new.start])):
            found[-1] = whole
        else:
            found.append(new)
    return found


def _joined(first: Quantity, second: Quantity, between: str) -> Quantity | None:
    """One amount that is given in a large unit and then a smaller one."""
    large = first.to(second.unit) if second.unit in UNITS else None
    if large is None or between.strip(", ") not in ("", "and"):
        return None
    if second.amount * UNITS[second.unit].size >= UNITS[first.unit].size or UNITS[first.unit].zero:
        return None
    return Quantity(large + second.amount, second.unit, first.start, second.end)
