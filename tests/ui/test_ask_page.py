"""The Ask tab's main paths in Chromium, with the real models."""

import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from browsing import PHONE, answered, ask, download, drag, opened, submit, unfold, until_player
from locans.datasets.examples import read_examples
from locans.media.video import VideoFile
from locans.resources import shipped

ANIMALS = shipped("assets") / "ask" / "animals.mp4"


def test_ask_follow_up_and_download(page, server):
    card = ask(opened(page, server, ANIMALS), "When does the dog appear?")
    expect(page.locator(".proposals button")).to_have_count(15)
    until_player(page, "Math.abs(video.currentTime - 13) < 0.6")
    assert VideoFile.open(download(page, "#answer .foot", "Clip")).duration == pytest.approx(4, abs=0.6)
    single = Image.open(download(page, "#answer", "PNG"))

    ask(page, "What colour is it?")
    expect(card.locator(".follows")).to_contain_text("When does the dog appear?")
    expect(card.locator(".answer, .guess")).to_contain_text("white", ignore_case=True)
    assert json.loads(download(page, "#answer", "JSON").read_text())["span"] == pytest.approx(
        [13, 17], abs=0.6
    )
    assert Image.open(download(page, "#history", "PNG")).height > 1.8 * single.height


def test_answers_from_other_spans_and_from_every_proposal(page, server):
    following = unfold(opened(page, server, ANIMALS), "Options and labels")
    following.get_by_role("textbox", name="Options").fill("A) a cartoon rabbit\nB) a real dog")
    following.get_by_role("textbox", name="Right answer").fill("b")
    unfold(page, "Settings").get_by_label("Proposal scales").select_option("1/1, 1/2, 1/3 (6)")
    expect(ask(page, "Which furry pet is lying on the floor?")).to_contain_text("Success")

    drag(page, "#timeline .strip", 3.5, 7.5)
    page.get_by_role("button", name="Answer from 0:03").click()
    expect(page.locator(".compare .card .seen")).to_have_count(3)
    expect(page.locator(".compare .card").nth(1).locator(".seen span").first).to_contain_text("0:0")

    page.get_by_role("button", name="Answer from every proposal").click()
    expect(page.locator(".sweep .best")).to_contain_text("◆")
    chances = [float(text.strip("◆ ")) for text in page.locator(".sweep button").all_inner_texts()]
    assert len(chances) == 6 and chances[2] > chances[1]  # the dog is in the second half
    assert float(page.locator(".sweep .best").get_attribute("data-end")) > 13


def test_every_example_is_answered_rightly_in_one_tap_on_a_phone(visit, server):
    page = visit(**PHONE, color_scheme="dark")
    page.goto(server)
    for number, example in enumerate(read_examples()):
        page.locator("#examples button").nth(number).click()
        card = answered(page, example.question)
        expect(card).to_contain_text(
            "Success" if example.answer else "IoU" if example.boundaries else "closest"
        )
        assert page.evaluate("document.documentElement.scrollWidth <= 375")
        if example.video_id == "garden.mp4":
            expect(page.locator("#transcript")).to_contain_text("greenhouse")


def test_two_visitors_at_once_see_only_their_own(visit, server, scene):
    pages = [opened(visit(), server, path) for path in (ANIMALS, scene)]
    questions = ["When does the rabbit appear?", "When is the screen red?"]
    for page, question in zip(pages, questions, strict=True):
        submit(page, question)
    for page, question, start in zip(pages, questions, [3, 12], strict=True):
        located = answered(page, question).locator(".located")
        assert float(located.get_attribute("data-start")) == pytest.approx(start, abs=0.6)
    assert "screen red" not in pages[0].content() and "scene.mp4" not in pages[0].content()
    assert "rabbit appear" not in pages[1].content() and "animals.mp4" not in pages[1].content()
