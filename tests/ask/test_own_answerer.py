"""The whole pipeline with an answerer on a server, or with the user's own object."""

import csv
import json
import re
import shutil
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from chat_server import HANG, Refusal, chat_server, chunk, saying
from locans import InputError, LocansError, Pipeline, Result, Settings
from locans.ask.answering.checking import UNDECIDED
from locans.ask.answering.looking import NO_ANSWER
from locans.ask.proposal_answers import ProposalAnswers
from locans.cli import app
from locans.figures.cases import save_cases
from locans.models.answerers.server import FRAMES
from serving import ROOT
from stand_in import locans

pytestmark = pytest.mark.usefixtures("pipeline")  # which keeps the shared models loaded

QUESTION, OPTIONS = "What colour is the red screen?", ["green", "red"]
THINGS = ["screen", "wall", "square", "light", "background"]


@pytest.fixture
def served():
    with chat_server() as server:
        server.flags = ["--answerer", "seer", "--answerer-url", server.url]
        server.settings = Settings(answerer="seer", answerer_url=server.url)
        yield server


@pytest.fixture
def remote(served):
    return Pipeline.load(settings=served.settings, lazy=True)


def test_a_server_gets_the_frames_and_words_of_the_span_and_is_named(served, remote, scene, tmp_path):
    (subtitles := tmp_path / "talk.srt").write_text(
        "1\n00:00:01,000 --> 00:00:02,000\nGood morning.\n\n"
        "2\n00:00:13,000 --> 00:00:15,000\nIt costs nine euros.\n"
    )
    video = remote.open(scene, subtitles=subtitles)
    assert remote.locate(video, QUESTION).span.holds(14) and not served.requests
    answer = remote.answer_from(video, (12, 16), QUESTION)
    (request,) = served.requests
    assert (answer.text, answer.speech, answer.confidence) == ("Red.", "It costs nine euros.", None)
    assert len(request.pictures) == len(answer.frames) == FRAMES
    assert "Said at 13.0 s: It costs nine euros." in request.text and "morning" not in request.text

    served.reply = "Nine euros."
    result = remote.ask(video, "What does the speaker say it costs?")
    assert (result.answer, result.evidence[0].text) == ("Nine euros.", "It costs nine euros.")
    assert (result.models["answerer"], result.models["server"]) == ("seer", served.url)
    assert any("No confidence" in note for note in result.notes)


@pytest.mark.parametrize(("reply", "answer"), [("B", "red"), ("", NO_ANSWER)])
def test_without_log_probabilities_none_are_given(served, remote, scene, tmp_path, reply, answer):
    served.reply, video = reply, remote.open(scene)
    result = remote.ask(video, QUESTION, OPTIONS)
    assert (result.answer, result.reply.probabilities) == (answer, ())
    assert result.to_dict()["options"] == [{"text": text, "probability": None} for text in OPTIONS]
    again = Result.from_dict(result.to_dict())
    assert (again.query, again.reply.probabilities) == (result.query, ())
    level = result.location.levels[0]
    everywhere = ProposalAnswers(result, level, {proposal.span: result.reply for proposal in level.proposals})
    assert (everywhere.probabilities, everywhere.pseudo_label) == ({}, None)
    save_cases([(video, result)], tmp_path / "case.svg")
    printed = locans("ask", scene, QUESTION, "--option", "green", "--option", "red", *served.flags)
    assert answer in printed and "%" not in printed


def test_probabilities_are_the_servers_own(served, remote, scene):
    served.reply = [chunk("A", {"A": 0.6, "B": 0.4}, "stop")]
    assert remote.ask(remote.open(scene), QUESTION, OPTIONS).reply.probabilities == pytest.approx((0.6, 0.4))


def test_a_clear_yes_or_no_decides_whatever_the_locator_thinks(served, remote, scene):
    video = remote.open(scene)
    for served.reply, there in (("Yes", True), ([chunk("No", {"No": 0.8, "Yes": 0.2}, "stop")], False)):
        for thing in ("a red screen", "a giraffe"):
            assert remote.ask(video, f"Find {thing}").found == there
            assert remote.ask(video, f"Is there {thing}?").answer == ("Yes." if there else "No.")
    served.reply = "Hard to say."
    assert UNDECIDED in remote.ask(video, "Is there a giraffe?").notes


def test_closing_the_stream_cancels_the_request(served, remote, scene):
    served.reply = [*saying("It is")[:2], HANG]
    stream = remote.stream(remote.open(scene), QUESTION)
    next(result for result in stream if result.answer)
    stream.close()
    assert served.left.wait(20)


def test_the_command_prints_the_span_before_the_answerers_failure(served, scene):
    served.reply = Refusal(401)
    done = CliRunner().invoke(app, ["ask", str(scene), QUESTION, "--json", *served.flags])
    printed = json.loads(done.stdout)
    assert isinstance(done.exception, LocansError) and printed["error"] == str(done.exception)
    assert (printed["answer"], printed["span"]) == ("", pytest.approx([12, 16], abs=1.5))
    assert "in proposal" in CliRunner().invoke(app, ["ask", str(scene), QUESTION, *served.flags]).stdout


def test_a_run_names_its_server_keeps_no_secret_and_is_not_mixed(served, scene, tmp_path, monkeypatch):
    monkeypatch.setenv("LOCANS_API_KEY", "secret-key")
    with (table := tmp_path / "questions.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [["video", "question", "options", "answer"], [scene, QUESTION, "green|red", "red"]]
        )
    served.reply, flags = "B", ["--answerer", "seer", "--answerer-url"]
    url, run = (
        served.url.replace("//", "//ann:secret@"),
        ["evaluate", table, "--out", tmp_path / "run", "--json"],
    )
    assert locans(*run, *flags, url) == locans(*run, *flags, url) and len(served.requests) == 1
    (row,) = locans("batch", table, "--out", tmp_path / "answers.csv", "--json", *flags, url)["rows"]
    assert (row["answer"], row["correct"], row["confidence"]) == ("red", True, None)
    assert json.loads((tmp_path / "run" / "run.json").read_text())["answerer_url"] == served.url
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.rglob("*.*"))
    with pytest.raises(InputError, match="another answerer_url"):
        locans(*run, *flags, f"{served.url}/other")


@pytest.mark.parametrize("scored", [False, True])
def test_fitting_calibrates_a_server_and_only_that_one(served, scene, tmp_path, scored):
    """This server is always wrong about what is there, which the fitted weights must learn."""

    def reply(request):
        word = "Red" if "yes or no" not in request.text else "No" if "red" in request.text else "Yes"
        return [chunk(word, {word: 0.9, "Perhaps": 0.09}, "stop")] if scored else word

    truths = [{"kind": "yesno", "question": f"Is there a red {thing}?", "yes": True} for thing in THINGS]
    truths += [{"kind": "yesno", "question": f"Is there a green {thing}?", "yes": False} for thing in THINGS]
    truths += [{"kind": "what", "question": QUESTION, "any": [colour]} for colour in ("red", "scarlet")]
    lines = [json.dumps({"video": name, **truth}) for name in ("a.mp4", "b.mp4") for truth in truths]
    (tmp_path / "questions.jsonl").write_text("\n".join(lines))
    for name in ("a.mp4", "b.mp4"):
        shutil.copy(scene, tmp_path / name)
    served.reply = reply
    locans("fit", "answers", tmp_path, "--out", tmp_path / "weights", *served.flags)

    settings = replace(served.settings, weights=str(tmp_path / "weights"))
    for url, answer in ((served.url, "Yes."), (f"{served.url}/other", "No.")):
        fitted = Pipeline.load(settings=replace(settings, answerer_url=url), lazy=True)
        result = fitted.ask(fitted.open(scene), "Is there a red screen?")
        assert (result.answer, result.confidence is not None) == (answer, url == served.url)


def test_the_documented_answerer_answers_and_is_named(scene):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "own-model.md").read_text(), re.DOTALL)
    exec(example, names := {})
    own = names["pipeline"]
    result = own.ask(own.open(scene), QUESTION)
    assert (result.answer, result.models["answerer"], result.confidence) == ("red", "Colours", None)
    assert own.answer_from(own.open(scene), (0, 5), "Which colour?", ["red", "blue"]).text == "blue"
    with pytest.raises(InputError, match="An answerer is an object"):
        Pipeline.load(answerer="seer")
