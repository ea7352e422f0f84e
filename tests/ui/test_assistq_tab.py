import pytest
from playwright.sync_api import expect

import appliances
from locans.datasets.assistq import named_controls, read_assistq
from serving import running_app

MARKUP = "<img src=x onerror=alert(1)> ${1 + 1} {{value}}"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    def mark(record):
        record["question"] += f" {MARKUP}"

    folder = appliances.copy_of(appliances.dataset(tmp_path_factory), tmp_path_factory.mktemp("marked"), mark)
    (read_assistq(folder)[1].folder / "buttons.csv").unlink()
    with running_app("--dataset", folder, "--checkpoint", "aqtc-generated") as address:
        yield address, read_assistq(folder)


def test_stepping_through_a_question_on_a_phone(served, visit):
    address, (sample, broken) = served
    page = visit(viewport={"width": 390, "height": 844})
    page.goto(address)
    page.get_by_role("tab", name="AssistQ").click()
    view = page.locator("#assistq-view")
    expect(view).to_contain_text("put the right candidate first")

    question = sample.questions[-1]
    page.get_by_role("combobox", name="Question").click()
    page.get_by_role("option").last.click()
    expect(view.locator("h2")).to_have_text(question.text)
    expect(view).to_contain_text("aqtc-generated put the right candidate first")
    shown = view.locator(".step:visible")
    for number, step in enumerate(question.steps, 1):
        right = step.candidates[step.correct]
        expect(shown).to_contain_text(f"Step {number} of {len(question.steps)}")
        expect(shown.locator("button.right")).to_contain_text(right)
        expect(shown.locator("g.right")).to_have_attribute("data-control", named_controls(right)[0])
        scores = [float(text.rstrip("%")) for text in shown.locator(".score").all_inner_texts()]
        assert scores == sorted(scores, reverse=True) and sum(scores) == pytest.approx(100, abs=1)
        if number < len(question.steps):
            shown.get_by_role("button", name="Next").click()

    (last := shown.locator(".candidates button").last).click()
    expect(shown.locator("g.chosen")).to_have_attribute("data-control", last.get_attribute("data-controls"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.get_by_text("Video and script").click()
    expect(page.locator(".assistq .script")).to_contain_text(sample.script[1].text)
    page.wait_for_function("document.querySelector('.assistq video').videoWidth > 0")

    page.get_by_role("combobox", name="Appliance").click()
    page.get_by_role("option", name=broken.name).click()
    expect(view.get_by_role("alert")).to_contain_text("buttons.csv")
