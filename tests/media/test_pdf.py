import pytest

from locans.errors import InputError
from locans.media.cache import Cache
from locans.media.pdf import PdfFile
from pdfs import column, heading, rule, write_pdf


@pytest.mark.parametrize("turned", [False, True])
def test_text_has_its_place_and_type_on_the_upright_page(tmp_path, turned):
    page = [*heading(50, 780, "Care"), *rule(700), *column(300, "Wipe the door with a cloth.", top=600)]
    pdf = PdfFile.open(write_pdf(tmp_path / "a.pdf", page, turned=turned))
    (read,) = pdf.pages(Cache())
    assert [(run.text, run.size, run.bold) for run in read.runs] == [
        ("Care", 15, True),
        ("Wipe the door with a cloth.", 11, False),
    ]
    x, y, w, h = read.runs[1].box
    assert (x, y + h) == pytest.approx((300, 842 - 600), abs=3)
    assert read.rules and all(line == pytest.approx((45, 142, 550), abs=3) for line in read.rules)
    assert pdf.pixels(1, 842)[int(y) : int(y + h), int(x) : int(x + w)].min() < 100


def test_too_many_pages_are_refused_on_opening(tmp_path, monkeypatch):
    monkeypatch.setenv("LOCANS_MAX_PDF_PAGES", "2")
    with pytest.raises(InputError, match="limit of 2 pages"):
        PdfFile.open(write_pdf(tmp_path / "a.pdf", [], [], []))


def test_reading_stops_at_the_time_limit(tmp_path, monkeypatch):
    pdf = PdfFile.open(write_pdf(tmp_path / "a.pdf", column(50, "Slow")))
    monkeypatch.setenv("LOCANS_MAX_PDF_SECONDS", "0.001")
    with pytest.raises(InputError, match="LOCANS_MAX_PDF_SECONDS"):
        pdf.pages(Cache())


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4 nonsense")
    with pytest.raises(InputError, match=r"a\.pdf is a damaged PDF"):
        PdfFile.open(tmp_path / "a.pdf")


def test_a_file_that_changes_is_not_kept_under_its_old_digest(tmp_path):
    pdf = PdfFile.open(write_pdf(tmp_path / "a.pdf", column(50, "Before the change")))
    write_pdf(tmp_path / "a.pdf", column(50, "After the change"))
    with pytest.raises(InputError, match="changed"):
        pdf.pages(Cache())


def test_texts_that_are_printed_over_each_other_stay_apart(tmp_path):
    label = [(50, 598, "wa", 12, False), (65, 598, "rnin", 12, False), (85, 598, "g", 12, False)]
    warning = [(53, 600, "Never", 10, False), (82.5, 600, "touch it.", 10, False)]
    (page,) = PdfFile.open(write_pdf(tmp_path / "a.pdf", [*label, *warning])).pages(Cache())
    assert {run.text.replace(" ", "") for run in page.runs} == {"warning", "Nevertouchit."}
