"""The Guide page in Chromium, with the real models."""

import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image
from playwright.sync_api import expect

import manuals as m
from locans.media.buttons import Box, Layout, read_buttons, write_buttons
from locans.media.files import read_json
from locans.resources import shipped
from panels import draw_panel, from_the_side
from pdfs import cooker, pdf_texts

EXAMPLE = read_json(shipped("assets") / "guide" / "example.json")


def opened(page, server):
    page.goto(server)
    page.get_by_role("tab", name="Guide").click()
    return page.locator("#guide")


def upload(tab, name, path):
    slot = tab.locator(f"#guide-{name}")
    if slot.locator(".file-preview").count():
        slot.get_by_label("Clear").click()
    slot.locator("input[type=file]").set_input_files(path)
    expect(slot.locator(".file-preview")).to_be_visible()


def ask(tab, question):
    tab.get_by_label("What do you want to do?").fill(question)
    tab.get_by_label("What do you want to do?").press("Enter")


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def lit(tab):
    ring = tab.locator(".picture .ring")
    return Box(*(float(ring.get_attribute(key)) for key in ("x", "y", "width", "height"))).centre


def downloaded(page, tab, name):
    with page.expect_download() as download:
        press(tab, name)
    return download.value.path()


def test_the_example_is_walked_through_at_phone_width(visit, server):
    page = visit(viewport={"width": 390, "height": 800})
    tab = opened(page, server)
    press(tab, "Try a generated washing machine")
    boxes = {button["name"]: Box(*button["box"]) for button in EXAMPLE["buttons"]}
    for number, name in enumerate(["Power", "Program", "Delay Start", "Start"], 1):
        expect(tab.locator(".count")).to_have_text(f"Step {number} of 4")
        assert boxes[name].holds(*lit(tab))
        if number < 4:
            press(tab, "Next")
    end = next(line["span"][1] for line in EXAMPLE["narration"] if line["button"] == "Start")
    page.wait_for_function(
        f"(v => v.paused && v.currentTime > {end - 1})(document.querySelector('.guide video'))"
    )
    assert tab.locator("video").evaluate("video => video.currentTime") < end + 1.5
    page.keyboard.press("ArrowLeft")
    expect(tab.locator(".instruction")).to_contain_text("adds one hour")
    expect(tab.locator(".notes")).to_contain_text("pretrained")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    press(tab, "Overview")
    expect(tab.locator(".picture .tag")).to_have_text(["1", "2", "3", "4"])
    assert "two hours" in pdf_texts(downloaded(page, tab, "Download as a card"))[0]

    press(tab, "How do I connect it to Wi-Fi?")
    expect(tab.locator(".fault")).to_have_text("The instructions do not cover this question.")
    tab.get_by_role("button", name="Transcript").click()
    transcript = tab.get_by_label("The instructions, as they were read")
    transcript.fill(
        transcript.input_value() + "\n0:43.5-0:44.5 To connect it to Wi-Fi, hold Temp. <img src=x>"
    )
    press(tab, "Use this text")
    expect(tab.locator(".keys")).to_have_text("temp")
    assert boxes["Temp"].holds(*lit(tab))


def test_boxes_are_edited_saved_and_carried_to_another_photo(page, server, tmp_path):
    pixels, boxes = draw_panel(["power", "speed", "swing", "timer", "glow"], "below")
    side, centres = from_the_side(pixels, boxes)
    Image.fromarray(pixels).save(tmp_path / "front.png")
    Image.fromarray(side).save(tmp_path / "side.png")
    (tmp_path / "fan.txt").write_text(
        m.FAN.replace("dim the display", "dim the <img src=x onerror=fail()>display")
    )
    (tmp_path / "fake.jpg").write_text("not a picture")
    tab = opened(page, server)
    upload(tab, "photo", tmp_path / "fake.jpg")
    expect(tab.locator(".fault")).to_contain_text("fake.jpg is not a photo")
    upload(tab, "photo", tmp_path / "front.png")
    upload(tab, "script", tmp_path / "fan.txt")
    expect(tab.locator(".box")).to_have_count(5)

    tab.get_by_label("Box of glow").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("light\n")
    press(tab, "Delete swing")
    x, y, *_ = tab.get_by_label("Box of timer").bounding_box().values()
    for start, end in [((x + 20, y + 20), (x + 20, y + 120)), ((x - 120, y + 130), (x - 60, y + 170))]:
        page.mouse.move(*start)  # the first drag moves a box, and the second draws one
        page.mouse.down()
        page.mouse.move(*end, steps=3)
        page.mouse.up()
    page.keyboard.type("plus\n")
    saved = {b.name: b.box for b in read_buttons(downloaded(page, tab, "Save buttons.csv"))[0].buttons}
    assert set(saved) == {"power", "speed", "timer", "light", "plus"}
    assert saved["timer"].y > boxes["timer"].y + 50

    upload(tab, "photo", tmp_path / "side.png")
    ask(tab, "How do I dim the display?")
    expect(tab.locator(".instruction")).to_contain_text("<img src=x onerror=fail()>")
    assert lit(tab) == pytest.approx(centres["glow"], abs=6)


def test_a_pdf_alone_shows_warnings_pages_answers_and_other_sections(page, server, tmp_path):
    tab = opened(page, server)
    upload(tab, "script", cooker(tmp_path / "cooker.pdf"))
    ask(tab, "How do I change the bulb?")
    expect(tab.locator(".warnings")).to_contain_text("remove the fuses")
    expect(tab.locator(".instruction")).to_have_text("Unscrew the glass cover.")
    expect(tab.locator(".count")).to_have_text("Step 1 of 4")
    expect(tab.locator(".manual a")).to_have_text("Open page 1")
    expect(tab.locator(".picture")).to_be_hidden()
    mark = tab.locator(".manual .mark")
    assert float(mark.get_attribute("y")) == pytest.approx((842 - 630 - 10) * 1600 / 842, abs=8)
    press(tab, "Next")
    press(tab, "Next")
    expect(tab.locator(".manual a")).to_have_text("Open page 2")

    other = tab.locator(".others button").first
    title = other.inner_text().partition(" (page")[0]
    other.click()
    expect(tab.locator(".title")).to_contain_text(title)
    ask(tab, "it shows E4")
    expect(tab.locator(".answer")).to_contain_text("Call the service centre.")


def test_the_endpoint_gives_the_plan_and_refuses_in_a_sentence(server, tmp_path):
    (tmp_path / "fan.txt").write_text(m.FAN)
    write_buttons(tmp_path / "buttons.csv", Layout(m.keys(m.FAN_KEYS)))
    client, script = Client(server, verbose=False), handle_file(tmp_path / "fan.txt")
    plan = client.predict(
        "Make it swing", None, script, None, handle_file(tmp_path / "buttons.csv"), api_name="/guide"
    )
    assert plan["steps"][0]["buttons"] == [{"name": "swing", "box": [130, 10, 50, 50]}]
    with pytest.raises(AppError, match="Give the instructions"):
        client.predict(question="Make it swing", api_name="/guide")
