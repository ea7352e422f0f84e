from dataclasses import replace

from playwright.sync_api import expect

from browsing import ask, question_box, settled
from locans.ask.query import Query
from locans.ask.result import Answer, Level, Location, Result
from locans.datasets.nextqa import read_nextqa
from locans.evaluation import predictions
from locans.spans import Span, proposals
from nextqa_folder import write_nextqa

# By a word of the question: the saved span, and whether the saved answer is right.
SAVED = {"floor": (Span(13, 17), True), "beak": (Span(0, 3), False), "cartoon": (Span(15, 20), True)}


def saved_result(record):
    span, right = next(saved for word, saved in SAVED.items() if word in record.question)
    chosen = next(option for option in record.options if (option == record.answer) == right)
    level = Level(Span(0, 20), tuple(proposals(Span(0, 20))), (1 / 15,) * 15, (), ())
    reply = Answer(chosen, span, (), tuple(float(option == chosen) for option in record.options))
    return Result(
        Query.of(record.question, record.options), 20, "pretrained", Location((level,), span), reply
    )


def test_stepping_through_a_data_set_and_filtering_its_saved_predictions(page, colour_app, tmp_path):
    folder, run = write_nextqa(tmp_path / "data"), tmp_path / "run"
    predictions.begin(run, {})
    predictions.begin(other := tmp_path / "other", {})
    for record in read_nextqa(folder):
        result = saved_result(record)
        predictions.append(run, {"id": record.id, **result.to_dict()})
        if record.question_id == "0":
            result = replace(result, location=replace(result.location, span=Span(1, 3)))
        predictions.append(other, {"id": record.id, **result.to_dict()})

    def choose(menu, option):
        page.get_by_label(menu).select_option(option)

    with colour_app("--dataset", folder, "--predictions", run, "--compare", other) as address:
        page.goto(address)
        question, card = question_box(page), page.locator("#answer")
        boundary = card.get_by_label("Human boundary")
        expect(question).to_have_value("which animal is lying on the floor")
        expect(boundary).to_have_value("13-17")
        expect(card).to_contain_text("Success")
        expect(page.locator(".proposals button")).to_have_count(15)
        expect(page.get_by_label("Number, of 1")).to_be_visible()
        expect(page.locator(".track.other .bar")).to_have_attribute("data-end", "3.0")
        expect(page.locator(".card.other")).to_contain_text("IoU 0.00")

        boundary.fill("1-3")
        page.get_by_label("Saved answer").focus()
        page.keyboard.press("Tab")
        expect(page.locator(".card.other")).to_contain_text("IoU 1.00")
        expect(ask(page, "which animal is lying on the floor?").locator(".option")).to_have_count(5)
        question.fill("a question that is much too long for one line of its box, " * 3)
        settled(page)
        assert question.evaluate("(box) => box.scrollHeight <= box.clientHeight + 1 && box.clientHeight > 60")

        choose("The two runs", "Any")
        page.get_by_role("button", name="Next", exact=True).click()
        expect(page.locator(".human .bar")).to_have_count(2)
        page.reload()
        expect(page.get_by_label("Number, of 3")).to_have_value("2")
        choose("Saved answer", "Right")
        expect(page.get_by_label("Number, of 2")).to_have_value("1")
        choose("Saved answer", "Wrong")
        expect(question).to_have_value("which animal has a beak")
        expect(card).to_contain_text("Failure")
        choose("Saved span", "Not grounded")
        expect(card).to_contain_text("No question fits")
        choose("Saved answer", "Any")
        expect(question).to_have_value("which animal is in the cartoon")
