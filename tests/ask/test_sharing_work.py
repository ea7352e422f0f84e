"""Work that is shared, put off or not done again."""

import numpy as np
import pytest

from locans import Pipeline
from locans.ask.inquiry import NOT_SEARCHED
from locans.media.cache import Cache
from locans.media.speech import voice
from locans.spans import PAPER_SCALES, Span, proposals
from sounds import background, spoken_at, write_tracks


def test_all_proposals_share_a_few_frames_and_each_sees_only_its_own(pipeline, scene):
    video = pipeline.open(scene)
    spans = [proposal.span for proposal in proposals(video.file.whole, PAPER_SCALES)]
    answers = list(pipeline.answers_from(video, spans, "What colour is the screen?", ["red", "blue"]))
    assert [answer.span for answer in answers] == spans
    assert all(answer.frames and all(map(answer.span.holds, answer.frames)) for answer in answers)
    by_span = {answer.span: answer.text for answer in answers}
    assert (by_span[Span(12, 16)], by_span[Span(0, 10)]) == ("red", "blue")
    if pipeline.models.runtime.on_cpu:
        assert len({time for answer in answers for time in answer.frames}) <= 6


@pytest.fixture
def listened(monkeypatch):
    """The seconds of each stretch of sound that is searched for speech."""
    lengths, listen = [], voice.listen
    monkeypatch.setattr(voice, "listen", lambda file, span: lengths.append(span.length) or listen(file, span))
    return lengths


def test_the_search_for_speech_is_not_done_again(pipeline, tmp_path, listened):
    file = write_tracks(tmp_path / "a.mkv", background("music", 8))
    own = Pipeline(pipeline.engine, cache=Cache(tmp_path))
    assert not own.open(file).lines and not own.open(file).lines and listened == [pytest.approx(8, abs=0.1)]


def test_a_long_video_is_only_sampled_until_a_question_needs_its_speech(pipeline, tmp_path, listened):
    sound = spoken_at(400, 3) + np.float32(background("hiss", 400))  # between the samples
    video = pipeline.open(write_tracks(tmp_path / "a.mkv", sound))
    assert NOT_SEARCHED not in pipeline.locate(video, "a grey picture").notes and sum(listened) < 70
    assert video.said(Span(0, 10))


@pytest.mark.parametrize(("options", "work"), [(["red", "blue"], "log_likelihoods"), (None, "write")])
def test_the_answers_from_many_spans_take_few_passes(pipeline, scene, monkeypatch, options, work):
    model, passes = pipeline.models.answerer.model, []
    inner, video = getattr(model, work), pipeline.open(scene)
    monkeypatch.setattr(model, work, lambda *given: passes.append(given) or inner(*given))
    spans = [Span(0, 3), Span(13, 15), Span(4, 7), Span(17, 20), Span(0, 3)]
    answers = list(pipeline.answers_from(video, spans, "What colour is the screen?", options))
    assert ["red" in answer.text.lower() for answer in answers] == [False, True, False, False, False]
    assert answers[0] == answers[-1] and len(passes) == 1
    assert len({exchange.shown for exchange in passes[0][1]}) <= 4
