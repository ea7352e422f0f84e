from dataclasses import replace

from playwright.sync_api import expect

from locans.datasets.nextqa import read_nextqa
from locans.evaluation import predictions
from locans.spans import Span
from nextqa_folder import write_nextqa
from serving import running_app


def test_stepping_through_a_data_set_and_filtering_its_saved_predictions(page, pipeline, tmp_path):
    folder, run = write_nextqa(tmp_path / "data"), tmp_path / "run"
    predictions.begin(run, {})
    predictions.begin(other := tmp_path / "other", {})
    for record in read_nextqa(folder):
        result = pipeline.ask(pipeline.open(record.video), record.question, record.options)
        predictions.append(run, {"id": record.id, **result.to_dict()})
        if record.question_id == "0":
            result = replace(result, location=replace(result.location, span=Span(1, 3)))
        predictions.append(other, {"id": record.id, **result.to_dict()})

    def choose(menu, option):
        page.get_by_label(menu).click()
        page.get_by_role("option", name=option, exact=True).click()

    with running_app("--dataset", folder, "--predictions", run, "--compare", other) as address:
        page.goto(address)
        question, card = page.locator("#question input"), page.locator("#answer")
        expect(question).to_have_value("which animal is lying on the floor")
        expect(page.get_by_role("textbox", name="Human boundary")).to_have_value("13-17")
        expect(card).to_contain_text("Success")
        expect(page.locator(".proposals button")).to_have_count(15)
        expect(page.get_by_label("Number, of 1")).to_be_visible()
        expect(page.locator(".track.other-run .bar")).to_have_attribute("data-end", "3.0")
        expect(page.locator(".card.other-run")).to_contain_text("IoU 0.00")
        choose("The two runs", "Any")
        expect(page.get_by_label("Number, of 3")).to_be_visible()
        page.get_by_role("button", name="Next", exact=True).click()
        expect(page.locator(".human .bar")).to_have_count(2)
        choose("Saved answer", "Wrong")
        expect(question).to_have_value("which animal has a beak")
        expect(card).to_contain_text("Failure")
        choose("Saved span", "Not grounded")
        expect(card).to_contain_text("No question fits")
        choose("Saved answer", "Any")
        expect(question).to_have_value("which animal is in the cartoon")
