import pytest
from PIL import Image

from locans.errors import InputError
from locans.guide.appliance import Materials
from locans.media.pdf import PdfFile
from manuals import pressed
from pdfs import cooker, write_pdf


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    return cooker(tmp_path_factory.mktemp("cooker") / "cooker.pdf")


def test_a_manual_alone_gives_the_whole_procedure_with_its_warning(guide, manual):
    plan = guide.plan("How do I change the bulb?", script=manual).to_dict()
    assert [(step["text"].split()[0], step["page"], step["optional"]) for step in plan["steps"]] == [
        ("Unscrew", 1, False),
        ("Pull", 1, False),
        ("Push", 2, False),
        ("Screw", 2, False),
    ]
    assert plan["warnings"] == ["WARNING: Switch off the oven and remove the fuses."]
    assert (plan["pages"], plan["sure"], plan["answer"], len(plan["alternatives"])) == ([1, 2], True, None, 2)


def test_controls_are_named_without_a_panel(guide, manual):
    assert pressed(guide.plan("How do I set the timer?", script=manual)) == ["timer", "select", "start"]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("the oven stays cold and won't heat", "The oven does not heat up: Check the fuse in the fuse box."),
        ("it shows E4", "The display shows E4: Call the service centre."),
        ("Can the tray go in the dishwasher?", "The baking tray is dishwasher safe."),
    ],
)
def test_a_fault_or_a_fact_is_quoted(guide, manual, question, answer):
    plan = guide.plan(question, script=manual)
    assert answer in plan.answer
    assert plan.pages == (2,)


def test_an_alternative_can_be_followed(guide, manual):
    appliance = guide.open(Materials.read(script=manual))
    other = guide.ask(appliance, "How do I change the bulb?").alternatives[0]
    plan = guide.ask(appliance, "How do I change the bulb?", section=other.section)
    assert (plan.title, plan.sure, plan.alternatives[0].title) == (other.title, False, "Replacing the lamp")


def test_a_scan_is_read(guide, manual, tmp_path):
    Image.fromarray(PdfFile.open(manual).pixels(1, 1400)).save(tmp_path / "scan.pdf", resolution=120)
    plan = guide.plan("How do I set the timer?", script=tmp_path / "scan.pdf")
    assert (pressed(plan), plan.pages) == (["timer", "select", "start"], (1,))


def test_a_blank_pdf_is_refused(guide, tmp_path):
    with pytest.raises(InputError, match=r"blank\.pdf has no sentences"):
        guide.plan("How do I start?", script=write_pdf(tmp_path / "blank.pdf", []))
