import pytest
from PIL import Image

from locans.errors import InputError
from locans.guide.appliance import Appliance, Materials
from locans.guide.panel.views import carry
from locans.media.buttons import Button, Layout, read_buttons, write_buttons
from locans.media.photo import Photo
from locans.media.script import parse_script
from panels import draw_panel, from_the_side

NAMES = ["power", "mode", "timer", "fan speed", "sleep", "start"]
MANUAL = "\n\n".join(f"Press the {name.title()} button to set the {name}." for name in NAMES)


def found_in(guide, pixels, manual=MANUAL):
    return guide.open(Materials(tuple(parse_script(manual)), photo=Photo.of(pixels))).buttons


def saved(folder, name, pixels):
    folder.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(folder / name)
    return folder / name


@pytest.mark.parametrize("style", ["below", "above", "on", "right", "flat", "icon"])
def test_each_box_is_on_its_control(guide, style):
    pixels, boxes = draw_panel(NAMES, style)
    buttons = found_in(guide, pixels)
    assert sorted(button.name for button in buttons) == sorted(NAMES)
    assert all(boxes[button.name].holds(*button.box.centre) for button in buttons)


@pytest.mark.parametrize("style", ["on", "flat"])
def test_a_keypad_is_read(guide, style):
    pixels, boxes = draw_panel([*"1234567890", "timer", "start"], style, columns=3)
    buttons = found_in(guide, pixels)
    assert {b.name for b in buttons if b.name in boxes and boxes[b.name].holds(*b.box.centre)} == set(boxes)


@pytest.mark.parametrize("style", ["below", "flat"])
def test_symbols_are_named(guide, style):
    pixels, boxes = draw_panel(["timer", "plus", "minus", "up", "down", "start"], style)
    buttons = found_in(guide, pixels, MANUAL + " Press + or -. Press ▲ or ▼.")
    assert {b.name for b in buttons if b.name in boxes and boxes[b.name].holds(*b.box.centre)} == set(boxes)


def test_a_photo_without_a_panel_keeps_the_steps(guide):
    blank = Photo.of(draw_panel([], "on")[0])
    plan = guide.ask(
        guide.open(Materials(tuple(parse_script(MANUAL)), photo=blank)), "How do I set the timer?"
    )
    assert [(b.name, b.box) for step in plan.steps for b in step.buttons] == [("timer", None)]


def test_boxes_with_only_numbers_for_names_are_known_by_their_labels(guide):
    pixels, boxes = draw_panel(NAMES, "below")
    buttons = tuple(Button(f"button{n}", box) for n, box in enumerate(boxes.values(), 1))
    plan = guide.ask(
        Appliance(tuple(parse_script(MANUAL)), buttons, Photo.of(pixels)), "How do I set the timer?"
    )
    assert plan.steps[0].buttons == (buttons[2],)


@pytest.mark.parametrize("beside", [True, False])
def test_boxes_carry_over_with_or_without_their_own_photo(guide, tmp_path, beside):
    pixels, boxes = draw_panel(NAMES, "below")
    view, centres = from_the_side(pixels, boxes)
    (tmp_path / "manual.txt").write_text(MANUAL)
    saved(tmp_path if beside else tmp_path / "elsewhere", "front.png", pixels)
    write_buttons(
        tmp_path / "b.csv", Layout(tuple(map(Button, boxes, boxes.values())), "front.png", (900, 600))
    )
    files = {
        "script": tmp_path / "manual.txt",
        "photo": saved(tmp_path, "side.png", view),
        "buttons": tmp_path / "b.csv",
    }
    buttons = guide.open(Materials.read(**files)).buttons
    assert [b.box.centre for b in buttons] == [pytest.approx(centres[name], abs=5) for name in NAMES]


def test_boxes_do_not_carry_over_to_another_panel():
    pixels, boxes = draw_panel(NAMES, "below")
    other = draw_panel(NAMES[::-1], "on", columns=3)[0]
    assert carry(list(map(Button, boxes, boxes.values())), Photo.of(pixels), Photo.of(other)) is None


def test_boxes_for_a_picture_of_another_shape_are_refused(tmp_path):
    (tmp_path / "manual.txt").write_text(MANUAL)
    (tmp_path / "b.csv").write_text("power,1,1,9,9,panel.png,600,900")
    with pytest.raises(InputError, match="600 × 900"):
        Materials.read(
            None,
            tmp_path / "manual.txt",
            saved(tmp_path, "panel.png", draw_panel([], "on")[0]),
            tmp_path / "b.csv",
        )


def test_a_real_washer(guide, shared):
    folder = shared / "panels" / "washing_machine"
    truth = {button.name: button.box for button in read_buttons(folder / "buttons.csv")[0].buttons}
    appliance = guide.open(Materials.read(script=folder / "manual.txt", photo=folder / "panel.jpg"))
    assert {
        b.name for b in appliance.buttons if b.name in truth and truth[b.name].holds(*b.box.centre)
    } == set(truth)
    plan = guide.ask(appliance, "Turn it on, wash my jeans and start.")  # only the panel mentions jeans
    assert [b.name for step in plan.steps for b in step.buttons] == ["power on off", "program", "start pause"]
