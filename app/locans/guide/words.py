"""English as instructions use it: stems, the words that carry no topic, and words that name one thing."""

import re
import unicodedata
from functools import lru_cache


def wordset(text: str) -> frozenset[str]:
    return frozenset(text.split())


PRESSING = wordset("press push touch tap hit hold click depress")
SETTING = wordset("set select choose pick adjust turn rotate twist slide move use enter input change")
TURNED = wordset("knob dial selector wheel")
CONTROL_NOUNS = TURNED | wordset("button key pad keypad lever control icon symbol arrow")
GRAMMAR = wordset(
    """a an the this that these those it its itself i me my we our you your they them their there here
    is are was were be been being am do does did can could will would shall should may might must have has had
    to of in on at for from by with into onto via as if when while until till then than so and or but also
    how what which where why who not no any some all each both either other another very just please
    once twice thrice again now next first finally after before during about through between per
    without s t ll re ve
    repeatedly consecutively continuously simultaneously together briefly slightly gently firmly"""
)
# Words of any request, which do not say what it is about.
GENERAL = (
    GRAMMAR
    | PRESSING
    | SETTING
    | CONTROL_NOUNS
    | wordset(
        """make get want need like let put go going way run operate activate enable engage initiate commence
        perform configure opt ensure prepare leave give try know tell show help possible able
        something thing machine appliance device unit setting option feature desired
        one two three four five six seven eight nine ten up out"""
    )
)

# Each row names one thing on any panel, or in the words of someone standing at it.
_KIN = """
    power onoff standby
    start begin play go run
    stop cancel clear end halt abort terminate quit
    pause interrupt
    off shutdown shut onoff
    humidity humid damp moisture
    plus up increase raise higher more add longer increment
    minus down decrease reduce less shorter decrement fewer
    upper top above
    lower bottom below underneath beneath
    program programme menu mode cycle function course
    delay later preset timer schedule postpone reservation reserve countdown
    time timer duration long longer shorter
    temperature temp degree hot hotter warmer cold colder cooler heat thermostat
    speed fast faster slow slower harder stronger rpm
    size weight big bigger large larger small smaller amount quantity volume
    color dark darker light lighter shade browning
    sound beep beeper buzzer alarm mute silence chime melody
    quiet quieter silent noise noisy loud
    light lamp backlight brightness
    lock childlock child children kid toddler
    memory favorite
    defrost thaw
    swing oscillate oscillation
    quick fast rapid speedy express quickly
    dial knob selector wheel
    ok confirm enter
"""
_SPELLINGS = {
    **{
        "colour": "color",
        "favourite": "favorite",
        "programme": "program",
        "temp": "temperature",
        "automatic": "auto",
        "prog": "program",
    },
    **{"hr": "hour", "hrs": "hour", "min": "minute", "mins": "minute", "sec": "second", "secs": "second"},
    **{"loaves": "loaf", "timing": "timer", "held": "hold", "dryer": "dry", "automatically": "auto"},
}
_SYMBOLS = {"▲△⬆↑∧˄🔼": "up", "▼▽⬇↓∨˅🔽": "down", "⏻⏼": "onoff", "▶►⏯": "start", "⏸": "pause", "⏹": "stop"}
_WORD = re.compile(r"[^\W_]+")


def spelled(text: str) -> str:
    """The text with the symbols that panels use written as words."""
    for symbols, word in _SYMBOLS.items():
        text = re.sub(f"[{symbols}]", f" {word} ", text)
    text = re.sub(r"(?i)\bon\s*[/|-]?\s*off\b|\bI/O\b", "onoff", text)
    text = re.sub(r"(?i)\b(wi)-(fi)\b|\b(shuts?) (down)\b", r"\1\2\3\4", text)
    text = re.sub(r"(?<![\w+])[+＋](?!\s?\d|\w)", " plus ", text)
    dash = r"[-–—−]"
    return re.sub(
        rf"^\s*{dash}\s*$|(?<=[\"“‘'(\[/]){dash}(?=[\"”’')\]/ ])"
        rf"|(?:(?<=\bor )|(?<=\band )|(?<=\bthe )|(?<=ress )){dash}(?!\w)"
        rf"|(?<= ){dash}(?= (?:or|and|buttons?|keys?)\b|/|[\"”’'])",
        " minus ",
        text,
    )


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The same for a word's inflections and for its British and American spellings."""
    word = unicodedata.normalize("NFKD", word.lower()).encode("ascii", "ignore").decode() or word.lower()
    word = _SPELLINGS.get(word, word)
    word = re.sub(r"(?<=\w{3})i[sz](?:e|es|ed|ing|ation|er)$", "ize", word)
    word = re.sub(r"(?<=\w\w)ie[sd]$", "y", word)
    word = re.sub(r"(?<=\w\w[^su])s$", "", word)
    word = _SPELLINGS.get(word, word)
    if (cut := re.sub(r"(?:ing|(?<!e)ed)$", "", word)) != word and re.search(r"\w[aeiouy]|[aeiou]\w", cut):
        word = re.sub(r"([^aeioulsz])\1$", r"\1", cut) if len(cut) > 3 else cut
    return word[:-1] if len(word) > 2 and word.endswith("e") else word


def split(text: str) -> list[str]:
    return _WORD.findall(spelled(text).lower())


def stems(text: str) -> list[str]:
    return [stem(word) for word in split(text)]


def stemset(words: str | frozenset[str]) -> frozenset[str]:
    return frozenset(map(stem, words.split() if isinstance(words, str) else words))


_GENERAL_STEMS = stemset(GENERAL - GRAMMAR)
_ROWS = [stemset(row) for row in _KIN.strip().splitlines()]


def topical(text: str) -> list[str]:
    """The words that say what a text is about."""
    words = (word for word in split(text) if word not in GRAMMAR and not word[0].isdigit() and len(word) > 1)
    return [word for word in words if stem(word) not in _GENERAL_STEMS]


@lru_cache(maxsize=65536)
def kin(word: str) -> frozenset[str]:
    """The stems that name the same thing as this stem, with itself."""
    return frozenset({word}).union(*(row for row in _ROWS if word in row))


def alike(first: str, second: str) -> float:
    """How surely two stems are one name: the same, one cut short (`bev`, `beverage`), or kin."""
    if first == second:
        return 1.0
    short, long = sorted((first, second), key=len)
    if len(short) >= 3 and long.startswith(short) and not short.isdigit():
        return 0.85
    return 0.75 if second in kin(first) else 0.0
