import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from locans.text.quantities import Quantity, quantities, with_digits


def read(text):
    return [quantity[:2] for quantity in quantities(with_digits(text))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("between 30s and 2 minutes", [(30, "s"), (2, "min")]),
        ("between 1 minute and 90 seconds", [(1, "min"), (90, "s")]),
        ("at 1 minute 30 seconds", [(90, "s")]),
        ("1h30min", [(90, "min")]),
        ("2 lb 4 oz", [(pytest.approx(36), "oz")]),
        ("half a minute", [(0.5, "min")]),
        ("a quarter of an hour", [(0.25, "h")]),
        ("three quarters of an hour", [(0.75, "h")]),
        ("an hour and a half", [(1.5, "h")]),
        ("two and a half minutes", [(2.5, "min")]),
        ("a thirty second clip", [(30, "s")]),
        ("Seventy-five percent, eighty or fourteen", [(75, "%"), (80, ""), (14, "")]),
        ("a hundred and eighty degrees Celsius", [(180, "°C")]),
        ("1,200 rpm and 1,5 kg", [(1200, "rpm"), (1.5, "kg")]),
        ("at 1:02:03 or 0:12.5", [(3723, "clock"), (12.5, "clock")]),
        ("the first 3 shirts in the second half", [(3, "")]),
    ],
)
def test_reading(text, expected):
    assert read(text) == expected


@given(st.integers(0, 99_999), st.sampled_from([("grams", "g"), ("seconds", "s"), ("percent", "%")]))
def test_numbers_in_words_come_back(number, unit):
    assert read(f"use {num2words(number).replace(',', '')} {unit[0]} now") == [(number, unit[1])]


def test_units_convert_only_to_their_own_kind():
    assert Quantity(500, "g").to("oz") == pytest.approx(17.64, abs=0.01)
    assert Quantity(350, "°F").to("°C") == pytest.approx(176.7, abs=0.1)
    assert Quantity(500, "g").to("ml") is None and Quantity(40, "°").to("°F") is None
