"""The Ask page in Chromium, with the real models."""

import json

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from awkward import WRITERS
from locans.datasets.examples import read_examples
from locans.media.video import VideoFile
from locans.resources import shipped
from scenes import write_video

ANIMALS = shipped("assets") / "ask" / "animals.mp4"


def upload(page, path):
    if page.locator("#video .file-preview").count():
        page.locator("#video").get_by_label("Clear").click()
    page.locator("#video input[type=file]").set_input_files(path)


def opened(page, server, path):
    page.goto(server)
    upload(page, path)
    expect(page.locator("#timeline .strip img").first).to_be_visible()
    return page


def submit(page, question):
    page.locator("#question input").fill(question)
    page.locator("#question input").press("Enter")


def answered(page, question):
    card = page.locator("#answer .card")
    expect(card.locator("p").first).to_have_text(question)
    expect(card.locator(".foot")).to_be_visible()
    return card


def ask(page, question):
    submit(page, question)
    return answered(page, question)


def drag(page, selector, start, end, duration=20):
    box = page.locator(selector).bounding_box()
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] * start / duration, y)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * end / duration, y, steps=4)
    page.mouse.up()


def download(page, within, name):
    with page.expect_download() as waiting:
        page.locator(within).get_by_role("button", name=name, exact=True).click()
    return waiting.value.path()


def until_player(page, condition):
    page.wait_for_function(f"(video = document.querySelector('#player video')) && {condition}")


def test_ask_play_mark_and_download(page, server):
    card = ask(opened(page, server, ANIMALS), "What colour is the dog?")
    expect(card.locator(".answer")).to_contain_text("white", ignore_case=True)
    expect(card.locator(".located")).to_have_text("▶ 0:13.0–0:17.0")
    expect(page.locator(".proposals button")).to_have_count(15)
    expect(page.locator(".predicted")).to_contain_text("[7/10 (1/5)]")

    page.get_by_label("Play 0:04.0–0:08.0").click()
    until_player(page, "!video.paused && video.currentTime > 4 && video.currentTime < 8")
    until_player(page, "video.paused && Math.abs(video.currentTime - 8) < 0.2")
    playhead, strip = page.locator(".playhead").bounding_box(), page.locator(".strip").bounding_box()
    assert (playhead["x"] - strip["x"]) / strip["width"] == pytest.approx(8 / 20, abs=0.02)
    page.locator(".strip").click()
    until_player(page, "Math.abs(video.currentTime - 10) < 0.1")
    page.keyboard.press("Shift+ArrowRight")
    until_player(page, "Math.abs(video.currentTime - 12) < 0.1")

    drag(page, "#timeline .human", 9, 17)
    expect(card.locator(".iou")).to_contain_text("0.50")
    drag(page, "#timeline .human", 9, 13)  # by its left edge
    expect(card.locator(".iou")).not_to_contain_text("0.50")
    page.get_by_role("button", name="Starts here").click()
    expect(card.locator(".iou")).to_contain_text("0.80")
    page.get_by_text("Options and human labels").click()
    page.get_by_role("textbox", name="Human boundary").fill("0:01 – 0:02; 13,0 to 14")
    expect(card.locator(".iou")).to_contain_text("0.25")
    page.get_by_role("textbox", name="Right answer").fill("black")
    expect(card).to_contain_text("Failure")

    single = Image.open(download(page, "#answer", "PNG"))
    assert json.loads(download(page, "#answer", "JSON").read_text())["boundaries"] == [[1, 2], [13, 14]]
    assert VideoFile.open(download(page, "#answer", "Clip")).duration == pytest.approx(4, abs=0.1)
    ask(page, "When does the rabbit appear?")
    assert Image.open(download(page, "#history", "PNG")).height > 1.8 * single.height
    page.locator("#history [data-action=reopen]").last.click()
    expect(answered(page, "What colour is the dog?").locator(".iou")).to_contain_text("0.25")

    upload(page, shipped("assets") / "ask" / "home.mp4")
    until_player(page, "video.src.endsWith('home.mp4')")
    expect(page.locator("#answer .card, #history .history, .human .bar")).to_have_count(0)


def test_answers_from_other_spans_and_from_every_proposal(page, server):
    opened(page, server, ANIMALS).get_by_text("Options and human labels").click()
    page.get_by_role("textbox", name="Options").fill("A) a cartoon rabbit\nB) a real dog")
    page.get_by_role("textbox", name="Right answer").fill("b")
    page.locator("#ask").get_by_role("button", name="Settings").click()
    page.get_by_label("Proposal scales").click()
    page.get_by_role("option", name="1/1, 1/2, 1/3 (6)").click()
    expect(ask(page, "Which furry pet is lying on the floor?")).to_contain_text("Success")

    expect(page.get_by_role("button", name="Answer from every proposal")).to_be_visible()
    drag(page, "#timeline .strip", 3.5, 7.5)
    page.get_by_role("button", name="Answer from 0:03").click()
    expect(page.locator(".compare .card .seen")).to_have_count(3)
    expect(page.locator(".compare .card").nth(1).locator(".seen span").first).to_contain_text("0:0")

    page.get_by_role("button", name="Answer from every proposal").click()
    expect(page.locator(".sweep .best")).to_contain_text("◆")
    chances = [float(text.strip("◆ ")) for text in page.locator(".sweep button").all_inner_texts()]
    assert len(chances) == 6 and chances[2] > chances[1]  # the dog is in the second half
    assert float(page.locator(".sweep .best").get_attribute("data-end")) > 13


def test_every_example_runs_in_one_click_at_phone_width(visit, server):
    page = visit(viewport={"width": 375, "height": 800}, color_scheme="dark")
    page.goto(server)
    for number, example in enumerate(read_examples()):
        page.locator(f"#examples [data-example='{number}']").click()
        card = answered(page, example.question)
        expect(card).to_contain_text("IoU" if example.boundaries else "Nothing in this video matches")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.locator("#examples [data-example='1']").click()
    answered(page, read_examples()[1].question)
    expect(ask(page, "When does the dog appear?").locator(".options, .iou")).to_have_count(0)


def test_two_visitors_at_once_see_only_their_own(visit, server, scene):
    pages = [opened(visit(), server, path) for path in (ANIMALS, scene)]
    questions = ["When does the rabbit appear?", "When is the screen red?"]
    for page, question in zip(pages, questions, strict=True):
        submit(page, question)
    for page, question, span in zip(pages, questions, ["0:03.0–0:08.0", "0:12.0–0:16.0"], strict=True):
        expect(answered(page, question).locator(".located")).to_contain_text(span)
    assert "screen red" not in pages[0].content() and "scene.mp4" not in pages[0].content()
    assert "rabbit appear" not in pages[1].content() and "animals.mp4" not in pages[1].content()


def test_bad_input_gets_a_sentence_and_text_stays_text(page, server, scene, tmp_path):
    page.goto(server)
    submit(page, "Why?")
    expect(page.locator("#answer")).to_contain_text("Add a video first")
    (tmp_path / "notes.mp4").write_text("not a video")
    upload(page, tmp_path / "notes.mp4")
    expect(page.locator("#answer")).to_contain_text("notes.mp4 is not a video file.")
    expect(page.locator("#question input")).to_have_value("Why?")
    upload(page, scene)
    expect(page.locator("#timeline .strip")).to_be_visible()
    ask(page, "When is <img src=x onerror=boom()> red, ${1+1} {{value}} @children?")


def test_every_ordinary_file_shows_a_picture(page, server, awkward):
    page.goto(server)
    for name in WRITERS:
        upload(page, awkward / name)
        until_player(page, "video.readyState > 1 && Math.abs(video.duration - 20) < 0.3")
        page.evaluate("document.querySelector('#player video').currentTime = 14")
        until_player(page, "!video.seeking && video.readyState > 1")
        shape, top, bottom = page.evaluate(
            """() => {
              const video = document.querySelector("#player video");
              const canvas = new OffscreenCanvas(16, 18).getContext("2d");
              canvas.drawImage(video, 0, 0, 16, 18);
              const colour = (y) => [0, 1, 2].map((i) => canvas.getImageData(8, y, 1, 1).data[i] > 128);
              return [video.videoWidth / video.videoHeight, colour(0), colour(17)];
            }"""
        )
        assert (shape, top, bottom) == (pytest.approx(16 / 9, abs=0.03), [True] * 3, [True, False, False]), (
            name
        )
        page.locator("#video").get_by_label("Clear").click()
        expect(page.locator("#player video")).to_have_count(0)


def test_a_visitor_who_leaves_frees_the_model(visit, server, scene, cache_folder, tmp_path):
    def draw(time):
        return np.random.default_rng(int(time)).integers(0, 255, (16, 16, 3), np.uint8)

    before = len(list(cache_folder.rglob("*.val")))
    leaver = opened(visit(), server, write_video(tmp_path / "hour.mp4", draw, seconds=3600, fps=1))
    leaver.wait_for_function("document.querySelector('#answer progress')?.value > 0")
    leaver.close()
    ask(opened(visit(), server, scene), "When is the screen red?")
    assert (
        len(list(cache_folder.rglob("*.val"))) - before < 517
    )  # finishing would store two for each of 517 frames
