import json
import pickle

import pypdfium2
import pytest
from PIL import Image
from typer.testing import CliRunner

import manuals as m
from locans.cli import app
from locans.errors import InputError
from locans.figures.card import save_card
from locans.guide.appliance import Appliance
from locans.guide.result import Plan, Step
from locans.media.buttons import Layout, read_buttons, write_buttons
from locans.media.photo import Photo
from panels import draw_panel
from pdfs import pdf_texts


@pytest.fixture
def oven(tmp_path):
    (tmp_path / "manual.txt").write_text(m.OVEN)
    write_buttons(tmp_path / "buttons.csv", Layout(m.keys(m.OVEN_KEYS)))
    return {"script": tmp_path / "manual.txt", "buttons": tmp_path / "buttons.csv"}


def run(*arguments):
    return CliRunner().invoke(app, ["guide", *map(str, arguments)], catch_exceptions=False)


def test_the_command_prints_what_the_library_gives(guide, oven, tmp_path):
    files = [part for name, path in oven.items() for part in (f"--{name}", path)]
    result = run(
        "Heat a pizza", *files, "--json", "--card", tmp_path / "c.pdf", "--save-buttons", tmp_path / "new.csv"
    )
    printed = json.loads(result.stdout)
    assert printed == guide.plan("Heat a pizza", **oven).to_dict()
    assert printed["steps"][0]["buttons"] == [{"name": "pizza", "box": [250, 10, 50, 50]}]
    assert (printed["found"], printed["steps"][0]["span"], printed["engine"]) == (True, None, "pretrained")
    (card,) = pdf_texts(tmp_path / "c.pdf")
    assert "once for each slice" in card
    assert "defrost" in card  # the diagram has the whole panel
    assert read_buttons(tmp_path / "new.csv") == read_buttons(oven["buttons"])
    with pytest.raises(InputError, match="exists"):
        run("Heat a pizza", *files, "--save-buttons", oven["buttons"])


def test_missing_instructions_are_named(guide, oven):
    with pytest.raises(InputError, match="instructions"):
        guide.plan("Heat a pizza", buttons=oven["buttons"])


def test_the_card_does_not_replace_the_photo_that_the_buttons_name(oven, tmp_path):
    Image.fromarray(draw_panel([], "on")[0]).save(photo := tmp_path / "panel.png")
    write_buttons(oven["buttons"], Layout(m.keys(m.OVEN_KEYS), "panel.png", (900, 600)))
    before = photo.read_bytes()
    with pytest.raises(InputError, match="replace an input"):
        run("Heat a pizza", "--script", oven["script"], "--buttons", oven["buttons"], "--card", photo)
    assert photo.read_bytes() == before


def test_an_edited_manual_is_read_again(guide, oven):
    assert m.pressed(guide.plan("Heat a pizza", **oven)) == ["pizza", "start"]
    oven["script"].write_text("To heat a pizza, press Defrost.")
    assert m.pressed(guide.plan("Heat a pizza", **oven)) == ["defrost"]


def test_a_ranker_chooses_the_buttons_of_the_planned_steps(guide):
    class PrefersLast:
        def rank(self, question, steps, buttons, photo, script, video):
            return [[n / 100 for n in range(len(buttons))] for _ in steps]

    fan = m.appliance(m.FAN, m.FAN_KEYS)
    plan = guide.ask(
        Appliance(fan.script, fan.buttons, Photo.of(draw_panel([], "on")[0])),
        "Make it swing",
        ranker=PrefersLast(),
    )
    assert (plan.engine, m.pressed(plan)) == ("checkpoint", ["minus"])
    assert "swing" in plan.steps[0].note
    assert [candidate.button.name for candidate in plan.steps[0].candidates[:2]] == ["minus", "plus"]
    assert pickle.loads(pickle.dumps(plan)) == plan


def test_a_long_plan_with_odd_text_fits_one_page(tmp_path):
    steps = tuple(Step(f"Pay $5 or $6 <b>now</b>, step {n}. " * 3, m.keys(["a"])) for n in range(40))
    plan = Plan("What of $x^$?", steps, warnings=("Mind the blade.",), answer="It is so.")
    save_card(plan, tmp_path / "card.pdf")
    (text,) = pdf_texts(tmp_path / "card.pdf")
    assert (
        text.index("What of $x^$?")
        < text.index("Mind the blade.")
        < text.index("It is so.")
        < text.index("step 0")
    )
    with pypdfium2.PdfDocument(tmp_path / "card.pdf") as card:
        printed = card[0].get_textpage()
        assert printed.get_charbox(printed.search("step 39").get_next()[0])[1] > 30  # points from the foot
