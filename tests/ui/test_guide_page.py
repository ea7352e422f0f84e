"""The Guide's tab in Chromium, with the Guide's real models."""

import re
import zipfile
from contextlib import closing

import numpy as np
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image
from playwright.sync_api import expect

import browsing
import manuals as m
from browsing import PHONE, Proxy, settled, unfold
from locans.media.buttons import Box, Layout, read_buttons, write_buttons
from locans.media.files import read_json
from locans.resources import shipped
from panels import draw_panel, from_the_side
from pdfs import cooker, pdf_texts

pytestmark = pytest.mark.model

EXAMPLE = read_json(shipped("assets") / "guide" / "example.json")
LISTENER = "spoken = []; speechSynthesis.speak = ({ text }) => spoken.push(text);"


@pytest.fixture(scope="module")
def fan(tmp_path_factory):
    """A folder with a fan's manual, and its panel from the front and from the side."""
    folder = tmp_path_factory.mktemp("fan")
    pixels, boxes = draw_panel(["power", "speed", "swing", "timer", "glow"], "below")
    side, centres = from_the_side(pixels, boxes)
    Image.fromarray(pixels).save(folder / "front.png")
    Image.fromarray(side).save(folder / "side.png")
    (folder / "fan.txt").write_text(
        m.FAN.replace("dim the display", "dim the <img src=x onerror=fail()>display")
    )
    (folder / "fake.jpg").write_text("not a picture")
    return folder, boxes, centres


def opened(page, address):
    page.goto(address)
    page.get_by_role("tab", name="Guide").click()
    settled(page, "#guide")
    return page.locator("#guide")


def upload(tab, role, path):
    browsing.upload(tab.page, path, role, "#guide")


def ask(tab, question):
    tab.get_by_label("What do you want to do?").fill(question)
    tab.get_by_label("What do you want to do?").press("Enter")


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def text_box(tab):
    return unfold(tab.page, "The instructions as text").get_by_role("textbox")


def rename(tab, old, new):
    tab.get_by_label(f"Box of {old}").press("Enter")
    tab.page.keyboard.press("ControlOrMeta+a")
    tab.page.keyboard.type(new)


def lit(tab):
    ring = tab.locator(".picture .ring")
    return Box(*(float(ring.get_attribute(key)) for key in ("x", "y", "width", "height"))).centre


def downloaded(tab, name):
    return browsing.download(tab.page, "#guide", name)


def test_on_a_phone_a_step_its_button_and_next_share_a_screen(visit, site):
    page = visit(**PHONE)
    page.add_init_script(LISTENER)
    tab = opened(page, site)
    for name in ("Add the manual", "Take a photo", "Guide me"):
        expect(tab.get_by_text(name, exact=True)).to_be_in_viewport()
    press(tab, "Try a generated washing machine")
    boxes = {button["name"]: Box(*button["box"]) for button in EXAMPLE["buttons"]}
    count, onward, places, keys = tab.locator(".count"), tab.locator("[data-do=next]"), [], []
    expect(count).to_contain_text("Step 1 of")
    total = int(count.inner_text().split()[-1])
    for number in range(1, total + 1):
        expect(count).to_have_text(f"Step {number} of {total}")
        keys.append(tab.locator(".keys").inner_text().title())
        assert boxes[keys[-1]].holds(*lit(tab))
        for part in (tab.locator(".picture .ring"), tab.locator(".instruction"), onward):
            expect(part).to_be_in_viewport(ratio=0.99)
        places.append(onward.bounding_box())
        if number < total:
            page.keyboard.press("ArrowRight") if number == 1 else onward.tap()
    assert keys[-2:] == ["Delay Start", "Start"] and places == places[:1] * total
    end = next(line["span"][1] for line in EXAMPLE["narration"] if line["button"] == "Start")
    page.wait_for_function(
        f"(v => v.paused && v.currentTime > {end - 1})(document.querySelector('.guide video'))"
    )
    assert tab.locator("video").evaluate("video => video.currentTime") < end + 1.5

    press(tab, "Read aloud")
    press(tab, "Back")
    assert re.fullmatch(r"Step \d of \d\. .*Delay Start.*adds one hour\.", page.evaluate("spoken")[1])
    page.reload()
    expect(count).to_have_text(f"Step {total - 1} of {total}")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    press(tab, "Overview")
    expect(tab.locator(".picture .tag")).to_have_count(total)
    assert "two hours" in pdf_texts(downloaded(tab, "Download as a card"))[0]


def test_added_lines_are_used_an_emptied_text_answers_nothing_and_own_files_stay(page, site, fan):
    tab = opened(page, site)
    press(tab, "Try a generated washing machine")
    expect(tab.locator(".count")).to_be_visible()
    transcript = text_box(tab)
    transcript.fill(text := transcript.input_value() + "\nTo connect it to Wi-Fi, hold Temp. <img src=x>")
    press(tab, "How do I connect it to Wi-Fi?")
    expect(tab.locator(".keys")).to_have_text("temp")
    press(tab, "How do I turn on the drum light?")
    expect(tab.locator("[data-do=play]")).to_contain_text("0:40–0:43")
    expect(transcript).to_have_value(text)
    transcript.fill("")
    ask(tab, "How do I delay the start?")
    expect(tab.locator(".error")).to_contain_text("There are no instructions")
    expect(tab.locator(".instruction")).to_be_hidden()
    press(tab, "Go back to the file's text")
    expect(transcript).to_have_value(re.compile("Delay Start"))

    upload(tab, "photo", fan[0] / "front.png")
    press(tab, "How do I make it spin faster?")
    settled(page, "#guide")
    expect(tab.locator("summary").first).to_contain_text("washer.mp4, front.png")
    upload(tab, "manual", fan[0] / "fan.txt")
    expect(tab.locator("summary").first).to_have_text("Your appliance · fan.txt, front.png")
    expect(tab.locator(".suggestions")).to_have_count(0)


def test_boxes_are_edited_saved_and_carried_to_another_photo(page, site, fan):
    (folder, boxes, centres), tab = fan, opened(page, site)
    upload(tab, "photo", folder / "front.png")
    expect(tab.locator(".hint")).to_contain_text("Now add the manual")
    upload(tab, "manual", folder / "fan.txt")
    expect(tab.locator(".box")).to_have_count(5)

    rename(tab, "glow", "light\n")
    press(tab, "Delete swing")
    tab.locator(".picture").scroll_into_view_if_needed()
    x, y, *_ = tab.get_by_label("Box of timer").bounding_box().values()
    for start, end in [((x + 20, y + 20), (x + 20, y + 120)), ((x - 120, y + 130), (x - 60, y + 170))]:
        page.mouse.move(*start)  # the first drag moves a box, and the second draws one
        page.mouse.down()
        page.mouse.move(*end, steps=3)
        page.mouse.up()
    page.keyboard.type("plus")  # and at once:
    saved = {b.name: b.box for b in read_buttons(downloaded(tab, "Save buttons.csv"))[0].buttons}
    assert set(saved) == {"power", "speed", "timer", "light", "plus"}
    assert saved["timer"].y > boxes["timer"].y + 50

    upload(tab, "photo", folder / "side.png")
    ask(tab, "How do I dim the display?")
    expect(tab.locator(".instruction")).to_contain_text("<img src=x onerror=fail()>")
    assert lit(tab) == pytest.approx(centres["glow"], abs=6)


def test_pasted_text_and_edits_outlast_wrong_files_a_cut_and_a_restart(page, site, colour_app, fan, tmp_path):
    with zipfile.ZipFile(tmp_path / "manual.docx", "w") as document:
        document.writestr("word/document.xml", "<w/>")
    with closing(Proxy(site)) as proxy:
        tab = opened(page, proxy.address)
        press(tab, "Paste text")
        page.keyboard.insert_text(m.FAN)
        press(tab, "Use this text")
        upload(tab, "photo", fan[0] / "front.png")
        expect(tab.locator(".box")).to_have_count(5)
        proxy.cut()
        rename(tab, "glow", "light")
        expect(tab.locator(".offline")).to_be_visible()
        proxy.target = site
        for role, path, said in [
            ("manual", tmp_path / "manual.docx", "Save or print it as a PDF"),
            ("manual", fan[0] / "front.png", "is a picture"),
            ("photo", fan[0] / "fake.jpg", "fake.jpg is not a photo"),
            ("buttons", fan[0] / "fan.txt", "fan.txt"),
            ("appliance", tmp_path / "manual.docx", "is not an appliance"),
        ]:
            upload(tab, role, path)
            expect(tab.locator(".error")).to_contain_text(said)
        ask(tab, "How do I dim the display?")
        expect(tab.locator(".keys")).to_have_text("light")
        with colour_app() as address:  # another process, which has never seen this visitor
            proxy.cut()
            proxy.target = address
            page.reload()
            expect(tab.locator(".keys")).to_have_text("light")
            assert fan[1]["glow"].holds(*lit(tab))
            expect(text_box(tab)).to_have_value(m.FAN)


def test_a_saved_appliance_is_reopened_in_its_browser_or_loaded_in_another(visit, site, fan, tmp_path):
    page = visit()
    page.on("dialog", lambda dialog: dialog.accept("Bedroom fan"))
    tab = opened(page, site)
    upload(tab, "manual", fan[0] / "fan.txt")
    upload(tab, "photo", fan[0] / "front.png")
    rename(tab, "glow", "light")
    press(tab, "Save in this browser")
    expect(tab.locator(".saved")).to_contain_text("Bedroom fan")
    file = downloaded(tab, "Download as one file")
    press(tab, "Forget my files")
    expect(tab.locator(".sheet")).to_be_hidden()
    page.reload()
    press(tab, "Bedroom fan")
    upload(other := opened(visit(), site), "appliance", file)
    for each in (tab, other):
        ask(each, "How do I dim the display?")
        expect(each.locator(".keys")).to_have_text("light")
        assert fan[1]["glow"].holds(*lit(each))


def test_a_pdf_shows_warnings_pages_answers_and_other_sections(page, site, tmp_path):
    tab = opened(page, site)
    upload(tab, "manual", cooker(tmp_path / "cooker.pdf"))
    ask(tab, "How do I change the bulb?")
    expect(tab.locator(".warnings")).to_contain_text("remove the fuses")
    expect(tab.locator(".instruction")).to_have_text("Unscrew the glass cover.")
    expect(tab.locator(".manual a")).to_have_text("Open page 1")
    expect(tab.locator(".picture")).to_be_hidden()
    mark = tab.locator(".manual .mark")
    assert float(mark.get_attribute("y")) == pytest.approx((842 - 630 - 10) * 1600 / 842, abs=8)
    page.keyboard.press("ArrowRight")  # with no click since the question was typed
    page.keyboard.press("ArrowRight")
    expect(tab.locator(".manual a")).to_have_text("Open page 2")

    other = tab.locator(".others button").first
    title = other.inner_text().partition(" (page")[0]
    other.click()
    expect(tab.locator(".title")).to_contain_text(title)
    ask(tab, "it shows E4")
    expect(tab.locator(".answer")).to_contain_text("Call the service centre.")


def test_a_photo_that_comes_while_the_pdf_is_read_gets_its_buttons_or_advice(page, site, fan, tmp_path):
    tab = opened(page, site)
    upload(tab, "manual", cooker(tmp_path / "cooker.pdf"))
    upload(tab, "photo", fan[0] / "front.png")
    expect(tab.locator(".box")).to_have_count(5)
    Image.fromarray(np.full((300, 400, 3), 200, np.uint8)).save(tmp_path / "wall.png")
    upload(tab, "photo", tmp_path / "wall.png")
    expect(tab.locator(".hint")).to_contain_text("No buttons were found")
    expect(tab.get_by_role("button", name="Add a button")).to_be_visible()


def test_without_a_photo_the_card_has_the_labelled_diagram(page, site, fan, tmp_path):
    write_buttons(tmp_path / "buttons.csv", Layout(m.keys(m.FAN_KEYS)))
    tab = opened(page, site)
    upload(tab, "manual", fan[0] / "fan.txt")
    upload(tab, "buttons", tmp_path / "buttons.csv")
    ask(tab, "Make it swing")
    expect(tab.locator(".keys")).to_have_text("swing")
    press(tab, "Overview")
    card = pdf_texts(downloaded(tab, "Download as a card"))[0]
    assert all(name in card for name in m.FAN_KEYS)


def test_keyboard_focus_shows_in_the_dark_on_both_tabs(visit, site):
    page = visit(color_scheme="dark")
    for name, control in [("ask", "[data-action=ask]"), ("guide", "[data-upload=manual]")]:
        page.goto(f"{site}/?{name}#{name}")
        settled(page, f"#{name}")
        page.locator(f"#{name} {control}").focus()
        page.keyboard.press("Tab")
        page.keyboard.press("Shift+Tab")
        style, colour = page.evaluate(
            """() => {
              const shown = getComputedStyle(document.activeElement.closest("label, button"));
              return [shown.outlineStyle, shown.outlineColor];
            }"""
        )
        assert style == "solid" and min(map(int, re.findall(r"\d+", colour))) > 200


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
