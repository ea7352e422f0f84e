from dataclasses import replace
from xml.etree import ElementTree

import pytest
from matplotlib import font_manager
from matplotlib.colors import to_hex

from locans.ask.proposal_answers import ProposalAnswers
from locans.ask.query import Query
from locans.ask.result import Answer, Level, Location, Quote, Result
from locans.ask.video import Video
from locans.figures.cases import Case, draw_cases, save_cases
from locans.figures.style import BLUE, GREEN, NO_FONT
from locans.media.cache import Cache
from locans.media.video import VideoFile
from locans.spans import Span, proposals
from pdfs import pdf_texts
from stand_in import write_red


def case(scene, question):
    whole, span = Span(0, 20), Span(7, 12)
    level = Level(whole, tuple(proposals(whole)), tuple(0.3 if i == 4 else 0.05 for i in range(15)), (), ())
    result = Result(Query(question), 20, "pretrained", Location((level,), span), Answer("Blue.", span))
    return Video(VideoFile.open(scene), Cache()), result.against([(8, 14)], "red")


def test_the_bars_stand_at_their_times_with_the_papers_label(scene):
    (axes,) = draw_cases([case(scene, "Why?")]).axes
    bars = {
        to_hex(p.get_facecolor()): (p.get_x(), p.get_x() + p.get_width())
        for p in axes.patches[:3]
        if p.get_fill()
    }
    assert bars == {GREEN: (8, 14), BLUE: (7, 12)}
    texts = [text.get_text() for text in axes.texts]
    assert {"[1/2 (1/3)]", "★ 0.30"} <= set(texts) and texts.count("0.05") == 14
    assert any("failure" in text for text in texts)


def long_case(tmp_path):
    """Five minutes, with one red second that the answerer saw, and a zoom to the fifth that holds it."""
    video = Video(VideoFile.open(write_red(tmp_path / "long.mp4", 131, 132, seconds=300)), Cache())
    levels = tuple(
        Level(window, tuple(proposals(window, (1, 5))), (0.1, 0.1, 0.1, 0.5, 0.1, 0.1), (), ())
        for window in (Span(0, 300), Span(120, 180))
    )
    span, query = Span(131, 132), Query("Which?", ("red", "blue"))
    return video, Result(query, 300, "pretrained", Location(levels, span), Answer("red", span, (131.5,)))


def test_a_short_event_is_pictured_at_every_zoom_level(tmp_path):
    video, result = long_case(tmp_path)
    unanswered = replace(result, reply=Answer("", result.span))
    figure = draw_cases([Case(video, result, 0), (video, result), (video, unanswered)])
    assert [axes.get_xlim() for axes in figure.axes] == [(0, 300), (120, 180), (120, 180)]
    for axes in figure.axes:
        assert any(image.get_array()[..., 0].mean() > 200 for image in axes.images)


def test_a_guess_is_called_one_and_every_match_and_quote_is_shown(tmp_path):
    video, result = long_case(tmp_path)
    matches, quote = (
        (Span(10, 12), Span(131, 132), Span(250, 260)),
        Quote("speech", "It is red", Span(131, 132)),
    )
    reply = replace(result.reply, confidence=0.4, evidence=(quote,))
    result = replace(result, location=replace(result.location, matches=matches), reply=reply)
    (axes,) = draw_cases([Case(video, result, 0)]).axes
    texts = {text.get_text() for text in axes.texts}
    assert {"Best guess: red", "Said at 2:11.0–2:12.0: “It is red”", "0:11.0", "4:15.0"} <= texts
    assert [patch.get_x() for patch in axes.patches if patch.get_hatch()] == [10, 131, 250]


def test_figure_3_has_the_answer_under_each_proposal_and_the_pseudo_label(tmp_path):
    video, result = long_case(tmp_path)
    level = result.location.levels[0]
    answers = {p.span: Answer("blue", p.span, (), (0.2, 0.8)) for p in level.proposals}
    answers[Span(120, 180)] = Answer("red", Span(120, 180), (), (0.9, 0.1))
    (axes,) = draw_cases([Case(video, result, answers=ProposalAnswers(result, level, answers))]).axes
    places = {text.get_text(): text.get_position()[0] for text in axes.texts}
    assert places["red\n◆ 0.90"] == 150 and "blue\n0.20" in places


def test_cases_stack_and_users_text_stays_text(scene, tmp_path):
    cases = [case(scene, r"Is it $5 or $\frac?"), case(scene, "--><script>alert(1)</script>")]
    save_cases(cases, tmp_path / "a.pdf")
    save_cases(cases, tmp_path / "a.SVG")
    assert r"Is it $5 or $\frac?" in pdf_texts(tmp_path / "a.pdf")[0]
    assert not [node for node in ElementTree.parse(tmp_path / "a.SVG").iter() if "script" in node.tag]


@pytest.mark.skipif("Noto Sans CJK JP" not in font_manager.get_font_names(), reason="needs a Chinese font")
def test_other_scripts_have_their_glyphs_or_the_figure_says_why_not(scene, tmp_path):
    for question, warned in {"狗在做什么？ Что это? ما هذا": False, "\N{CUNEIFORM SIGN A}?": True}.items():
        save_cases([case(scene, question)], tmp_path / "a.pdf")
        assert (NO_FONT in pdf_texts(tmp_path / "a.pdf")[0]) == warned
