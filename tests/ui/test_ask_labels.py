"""Options and labels stay with the question that they describe."""

import json

from playwright.sync_api import expect

from browsing import answered, ask, download, drag, opened, question_box, settled, unfold
from locans.datasets.examples import read_examples


def result(page):
    return json.loads(download(page, "#answer", "JSON").read_text())


def test_a_drag_replaces_the_boundary_that_it_overlaps_and_the_scored_one_is_marked(page, site, scene):
    card, bars = ask(opened(page, site, scene), "Which colour?"), page.locator(".human .bar")
    drag(page, "#timeline .human", 12, 16)
    expect(card.locator(".iou")).to_contain_text("1.00")
    drag(page, "#timeline .human", 9, 14)
    expect(card.locator(".iou")).to_contain_text("0.29")
    expect(bars).to_have_count(1)
    drag(page, "#timeline .human", 9, 12)  # by its left edge
    expect(card.locator(".iou")).to_contain_text("0.50")
    drag(page, "#timeline .human", 1, 3)
    expect(bars).to_have_text(["scored", ""])
    bars.first.press("Delete")
    expect(card.locator(".iou")).to_contain_text("0.00")
    page.evaluate("document.querySelector('#player video').currentTime = 15")
    page.get_by_role("button", name="Ends here").click()
    expect(card.locator(".iou")).to_contain_text("0.20")


def test_the_numbers_and_downloads_follow_the_boundary_whatever_the_question_box_holds(page, site, scene):
    card = ask(opened(page, site, scene), "Which colour?")
    question_box(page).fill("")
    drag(page, "#timeline .human", 8, 16)
    expect(card.locator(".iou")).to_contain_text("0.50")
    boundary = unfold(page, "Mark this answer").get_by_label("Human boundary")
    boundary.fill("")
    boundary.press_sequentially("0:01 – 0:02; 13,0 to 14", delay=30)  # through many redraws
    assert result(page)["boundaries"] == [[1, 2], [13, 14]]
    assert (
        b"<!-- Human -->" in (figure := download(page, "#answer", "SVG").read_bytes()) or b">Human<" in figure
    )


def test_each_question_keeps_its_own_options_and_labels(page, site, scene):
    following = unfold(opened(page, site, scene), "Options and labels")
    following.get_by_role("textbox", name="Options").fill("red\nblue")
    card = ask(page, "Which colour?")
    marks = unfold(page, "Mark this answer")
    marks.get_by_label("Right answer").fill("red")
    marks.get_by_label("Human boundary").fill("12-16")
    ask(page, "What else?")
    expect(card.locator(".options, .iou, .success, .failure")).to_have_count(0)

    page.locator("[data-action=reopen]").last.click()
    answered(page, "Which colour?")
    following.get_by_role("textbox", name="Options").fill("blue\ndark red")  # before its question
    following.get_by_label("Right answer").fill("blue")
    following.get_by_label("Human boundary").fill("1-2")
    ask(page, "Which shade?")
    stack = json.loads(download(page, "#history", "JSON").read_text())
    assert [
        (len(each["options"]), each["boundaries"], each["right_answer"], each["correct"]) for each in stack
    ] == [
        (2, [[12, 16]], "red", True),
        (0, [], "", None),
        (2, [[1, 2]], "blue", False),
    ]


def test_an_example_keeps_its_options_through_a_change_of_punctuation_only(page, site):
    number, example = next((n, each) for n, each in enumerate(read_examples()) if each.options)
    page.goto(site)
    page.locator("#examples button").nth(number).click()
    answered(page, example.question)
    expect(page.locator("#timeline")).to_contain_text("Reference")
    ask(page, example.question + "?")
    kept = result(page)
    assert [option["text"] for option in kept["options"]] == list(example.options)
    assert (kept["right_answer"], kept["boundaries"]) == (example.answer, [list(example.boundaries[0])])
    question_box(page).fill("Something else")
    settled(page)
    expect(unfold(page, "Options and labels").get_by_role("textbox", name="Options")).to_have_value("")
