"""Which buttons a sentence lights, and which digits. No pretrained model is needed."""

import pytest

from locans.guide.controls.names import Names
from locans.guide.controls.operating import operations, plain_names
from locans.guide.planning.digits import digits_for
from locans.guide.planning.request import Request
from locans.guide.reading.markdown import read_markdown
from locans.guide.reading.sections import sections_of
from locans.media.script import parse_script
from manuals import keys

PANEL = keys(["on off", "grill", "start pause", "program", "rinse", "bev", "plus", "minus"])


def lit(text, panel=PANEL):
    sections = sections_of(read_markdown(parse_script(text)))
    found = operations(sections, Names(panel, {}, plain_names(sections)), None)
    return [button.name for operation in found.values() for button in operation.buttons]


@pytest.mark.parametrize(
    ("text", "buttons"),
    [
        ("Push the Power key, then touch START/PAUSE.", ["on off", "start pause"]),
        ("To warm a drink, press BEVERAGE and then START.", ["bev", "start pause"]),
        ("Note: Press Rinse for more water.", ["rinse"]),
        ("Choose the Jeans program.", ["program"]),
        ("Touch + or - for the hours.", ["plus", "minus"]),
        ("Tap Start, but never tap Grill with the lid on.", ["start pause"]),
        ("Do not try to press Grill.", []),
        ("The Grill key must not be touched while it is wet.", []),
        ("The Grill light goes out.", []),
        ("Rinse the basket in the sink.", []),
        ("# Rinse button\nAdds one more rinse.", ["rinse"]),
    ],
)
def test_only_what_is_to_be_operated_is_lit(text, buttons):
    assert lit(text) == buttons


def test_without_a_panel_controls_have_the_manuals_names():
    assert lit("Press the Delay Start button, then turn the steam knob.", ()) == ["delay start", "steam knob"]


@pytest.mark.parametrize(
    ("question", "step", "digits"),
    [
        ("thaw 500 g", "Enter the weight in ounces.", "18"),
        ("thaw 12 oz", "Enter the weight in ounces.", "12"),
        ("thaw a pound", "Enter the weight, from 100 g to 900 g.", "454"),
        ("thaw 500 g", "Enter the weight.", None),
        ("thaw 500 g", "Enter the cooking time.", None),
        ("cook for ninety seconds", "Enter the cooking time.", "130"),
        ("cook for an hour and a half", "Enter the time in hours and minutes.", "130"),
        ("cook for an hour and a half", "Enter the time in minutes.", "90"),
        ("cook at 70%", "Enter the power level.", "7"),
        ("cook at seventy-five percent", "Enter the power level.", None),
        ("bake at 180 °C", "Enter the temperature, up to 450°F.", "356"),
        ("bake at 180 degrees", "Enter the temperature, up to 450°F.", None),
    ],
)
def test_digits_are_in_the_manuals_unit_or_are_not_given(question, step, digits):
    entry = digits_for(Request.of(question).values, step, "", step)
    assert (entry and entry[0]) == digits
