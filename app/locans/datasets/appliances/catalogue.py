"""Kinds of appliance, and the functions that their controls can have."""

from dataclasses import dataclass
from enum import Enum, auto


class Role(Enum):
    """When a function comes in a task. The order is that of use."""

    POWER = auto()
    PROGRAM = auto()
    SETTING = auto()
    OPTION = auto()
    START = auto()
    ALONE = auto()  # has nothing to do with a cycle
    HELD = auto()  # the same, but its button is held down


@dataclass(frozen=True)
class Function:
    role: Role
    labels: tuple[str, ...]  # what different makers print on the panel
    icon: str  # a character of DejaVu Sans, or the name of a drawn icon
    purposes: tuple[str, ...]  # each completes "To ..."
    values: tuple[str, ...] = ()  # what it can be set to


@dataclass(frozen=True)
class Kind:
    name: str
    door: str  # "round" or "grille" below the panel, or a "window" beside it
    functions: tuple[Function, ...]


def _functions(role: Role, table: str) -> tuple[Function, ...]:
    """A function from each line of `labels | icon | purposes | values`, where lists have commas."""
    rows = [
        [tuple(item.strip() for item in cell.split(",")) for cell in line.split("|")]
        for line in table.strip().splitlines()
    ]
    return tuple(Function(role, labels, icon, *rest) for labels, (icon,), *rest in rows)


def _kind(name: str, door: str, programs: str, settings: str, options: str) -> Kind:
    tables = {Role.PROGRAM: programs, Role.SETTING: settings, Role.OPTION: options}
    return Kind(name, door, tuple(f for role, table in tables.items() for f in _functions(role, table)))


POWER = Function(Role.POWER, ("Power", "On/Off"), "power", ("switch it on", "turn it on"))
START = Function(Role.START, ("Start", "Start/Pause"), "▶", ("begin", "start it"))
COMMON = (
    *_functions(
        Role.SETTING,
        "Delay Start, Delay | ◷ | delay the start, start later | 1 hour, 2 hours, 4 hours, 8 hours",
    ),
    *_functions(
        Role.ALONE,
        """
        Cancel, Stop | ✕ | cancel the program, stop it early
        Sound, Signal | ♪ | silence the beeps, turn off the sound
        Light, Lamp | ☀ | turn on the light, light up the inside
        Favourite, Memory | ♥ | save the settings, store a favourite
        Remote, Connect | ⇅ | pair a phone, connect to the app
        """,
    ),
    *_functions(
        Role.HELD,
        """
        Child Lock, Lock | lock | lock the buttons, keep children from using it
        Clean, Self Clean | ✦ | clean the machine, run the cleaning cycle
        Reset | ↺ | restore the factory settings, reset it
        """,
    ),
)

KINDS = (
    _kind(
        "washing machine",
        "round",
        """
        Cotton | ✿ | wash cotton, wash shirts and sheets
        Wool | ❖ | wash wool, wash a jumper
        Quick, Rapid | ⚡ | run a quick wash, wash in a hurry
        Eco | ☘ | save energy, run an economical wash
        Delicates | ❀ | wash delicates, wash silk
        Sport | ⚑ | wash sportswear, wash gym clothes
        Bedding, Duvet | ▤ | wash bedding, wash a duvet
        """,
        """
        Temp,Temperature | ♨ | set the temperature, choose how hot the water is | 20°C, 30°C, 40°C, 60°C, 90°C
        Spin | ↻ | set the spin speed, choose how fast it spins | 400, 800, 1000, 1200, 1400
        Water, Level | ≋ | set the water level, choose how much water it uses | low, medium, high
        """,
        """
        Extra Rinse, Rinse+ | ☂ | add an extra rinse, rinse once more
        Prewash | ◐ | add a prewash, soak the laundry first
        Steam | ☁ | add steam, reduce creases
        """,
    ),
    _kind(
        "microwave oven",
        "window",
        """
        Defrost | ❄ | defrost food, thaw frozen meat
        Reheat | ↻ | reheat leftovers, warm up a meal
        Popcorn | ✺ | make popcorn, pop a bag of corn
        Pizza | ◔ | heat a pizza, cook pizza
        Beverage, Drink | ☕ | heat a drink, warm a cup of milk
        Potato | ⬢ | bake a potato, cook potatoes
        Grill | ☰ | grill food, brown the top
        """,
        """
        Time, Timer | ◔ | set the time, choose how long it cooks | 1 minute, 2 minutes, 5 minutes, 10 minutes
        Level, Watts | ≋ | set the power level, choose how strongly it heats | low, medium, high
        Weight | ⚖ | set the weight, enter how heavy the food is | 200 g, 400 g, 600 g, 800 g
        """,
        """
        Keep Warm, Warm | ♨ | keep the food warm, hold the heat afterwards
        Turntable | ◎ | stop the turntable, keep the plate still
        """,
    ),
    _kind(
        "dishwasher",
        "grille",
        """
        Auto | ✪ | wash a mixed load, let it choose the cycle
        Eco | ☘ | save energy, run an economical wash
        Intensive, Heavy | ⇈ | wash pots and pans, remove burnt food
        Glass | ◇ | wash glasses, wash fragile dishes
        Quick, Rapid | ⚡ | run a quick wash, wash in a hurry
        Rinse | ☂ | rinse the dishes, rinse without washing
        """,
        """
        Temp, Temperature | ♨ | set the temperature, choose how hot the water is | 40°C, 50°C, 60°C, 70°C
        Softener | ≋ | set the water hardness, adjust the softener | low, medium, high
        """,
        """
        Half Load | ◐ | wash a half load, wash one basket only
        Extra Dry, Dry+ | ☼ | dry for longer, add extra drying
        Hygiene | ✚ | kill germs, sanitise the dishes
        """,
    ),
    _kind(
        "air fryer",
        "window",
        """
        Air Fry, Fry | ✺ | fry chips, air fry food
        Bake | ▦ | bake a cake, bake bread
        Roast | ◉ | roast a chicken, roast vegetables
        Grill | ☰ | grill food, brown the top
        Reheat | ↻ | reheat leftovers, warm up a meal
        Dehydrate | ☼ | dry fruit, dehydrate food
        Toast | ▤ | make toast, toast a bagel
        """,
        """
        Temp, Temperature | ♨ | set the temperature, choose how hot it gets | 120°C, 160°C, 180°C, 200°C
        Time,Timer | ◔ | set the time,choose how long it cooks | 5 minutes, 10 minutes, 20 minutes, 30 minutes
        Fan | ✱ | set the fan speed, choose how hard it blows | low, medium, high
        """,
        """
        Preheat | ⇈ | preheat it, heat it up first
        Keep Warm, Warm | ♨ | keep the food warm, hold the heat afterwards
        Shake | ∿ | add a reminder to shake, be told when to turn the food
        """,
    ),
    _kind(
        "air purifier",
        "grille",
        """
        Auto | ✪ | follow the air quality, let it choose the speed
        Sleep, Night | ☾ | run it quietly, use it at night
        Turbo, Boost | ⚡ | clear the air quickly, remove smoke
        Pollen | ❀ | filter pollen, help with hay fever
        Eco | ☘ | save energy, use less electricity
        """,
        """
        Fan, Speed | ✱ | set the fan speed, choose how hard it blows | low, medium, high
        Timer | ◔ | set the timer, choose how long it runs | 1 hour, 2 hours, 4 hours, 8 hours
        Humidity | ☂ | set the humidity, choose how moist the air is | 40%, 50%, 60%, 70%
        """,
        """
        Ioniser, Ion | ⊕ | turn on the ioniser, remove odours
        Swing | ∿ | swing the vents, spread the air around
        """,
    ),
)
