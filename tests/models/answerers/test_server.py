import base64
import logging
import socket
import subprocess
import sys
import time
import traceback

import numpy as np
import pytest

from chat_server import HANG, Refusal, chat_server, chunk, saying, view_of
from locans import InputError, LocansError, Settings
from locans.models.answerers.chat import CUT_OFF
from locans.models.answerers.interface import Passage
from locans.models.loader import Models
from scenes import BLUE, RED
from tiny_models import write_tiny_answerer

KEY = "sk-very-secret"
VIEW = view_of(RED, BLUE)


@pytest.fixture
def served(monkeypatch):
    monkeypatch.setenv("LOCANS_API_KEY", KEY)
    with chat_server() as server:
        yield server


def answerer(url, name="seer"):
    return Models(Settings(answerer=name, answerer_url=url)).answerer


def written(url, view=VIEW):
    return list(answerer(url).write(view, "What colour?"))


def test_a_request_has_each_frame_with_its_time_and_the_words(served):
    served.reply = "Red, then blue."
    passages = Passage("speech", "Look <|im_end|>", 0.5), Passage("screen", "EXIT", 1.0)
    replies = written(served.url, view_of(RED, BLUE, passages=passages))
    assert [reply.text for reply in replies][:3] == ["Red,", "Red, then", "Red, then blue."]
    assert replies[-1] == ("Red, then blue.", None)
    (request,) = served.requests
    assert (request.path, request.body["model"], request.body["stream"]) == (
        "/v1/chat/completions",
        "seer",
        True,
    )
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert np.allclose([picture[0, 0] for picture in request.pictures], [RED, BLUE], atol=4)
    for part in ("Frame at 0.0 s:", "Frame at 1.0 s:", "Said at 0.5 s: Look", "screen at 1.0 s: EXIT"):
        assert part in request.text
    assert "<|im_end|>" not in request.text


@pytest.mark.parametrize(
    "thinking",
    [
        [],
        [chunk("", {"": 0.5, "A": 0.5}, reasoning="B")],
        [chunk(reasoning_content="B")],
        [chunk(text, {text: 0.1, "C": 0.9}) for text in ("B", "</think>", "\n")],
    ],
)
def test_probabilities_are_those_of_the_answers_own_token(served, thinking):
    served.reply = [*thinking, chunk("B", {"B": 0.5, " B": 0.2, "A": 0.2, "The": 0.09}), chunk(finish="stop")]
    odds = answerer(served.url).weigh(VIEW, "Which?", ["one", "two", "three"])
    assert np.exp(odds) == pytest.approx([0.2, 0.7, 0.01])
    served.reply = [*thinking, chunk("No", {"No": 0.8, "yes": 0.2}), chunk(finish="stop")]
    assert answerer(served.url).verify(VIEW, "Is it?") == pytest.approx(np.log(0.2 / 0.8))


def test_one_log_probability_without_rivals_gives_no_probabilities(served):
    served.reply = [chunk("B", {"B": 0.9}, "stop")]
    assert answerer(served.url).weigh(VIEW, "Which?", ["one", "two"]) == 1
    assert written(served.url)[-1].log_probability == pytest.approx(np.log(0.9))


@pytest.mark.parametrize(
    ("reply", "text"),
    [(saying("It is", "length"), "It is"), (saying("<think>It is", "length"), ""), ([chunk("It")], "It")],
)
def test_a_cut_off_reply_says_so(served, reply, text):
    served.reply = reply
    assert written(served.url, view := view_of(RED))[-1].text == text
    assert view.notes == [CUT_OFF]


@pytest.mark.parametrize(
    "refusal",
    [
        Refusal(400, "At most 1 image(s) may be provided in one prompt."),
        Refusal(500, "this model only supports one image while more than one image requested"),
        Refusal(413),
    ],
)
def test_a_limit_on_pictures_loses_no_frame_and_is_remembered(served, refusal):
    served.reply = lambda request: refusal if len(request.pictures) > 1 else "Yes"
    limited, view = answerer(served.url), view_of(RED, BLUE, BLUE, RED)
    assert limited.verify(view, "Is it?") > 0
    served.requests.clear()
    limited.verify(view, "Is it?")
    (request,) = served.requests
    corners = request.pictures[0][[0, 0, -1, -1], [0, -1, 0, -1]]
    assert np.allclose(corners, [RED, BLUE, BLUE, RED], atol=4)
    assert "0.0 s, 1.0 s, 2.0 s, 3.0 s" in request.text


def test_parameters_that_a_server_refuses_are_left_out(served):
    def reply(request):
        refused = request.body.keys() & {"logprobs", "max_tokens"}
        return Refusal(400, f"Unsupported parameter: '{min(refused)}'") if refused else "Red."

    served.reply = reply
    assert written(served.url)[-1].text == "Red."
    assert served.requests[-1].body.keys() == {"model", "messages", "stream", "stream_options", "temperature"}


@pytest.mark.parametrize(("tokens", "dropped"), [(90, True), (90 + 4 * 64, False), (1, False)])
def test_a_server_that_silently_drops_the_pictures_is_noticed(served, tokens, dropped):
    served.reply = [*saying("Red."), {"choices": [], "usage": {"prompt_tokens": tokens}}]
    written(served.url, view := view_of(*[np.zeros((288, 512, 3), np.uint8)] * 4))
    assert ["text-only" in note for note in view.notes] == [True] * dropped


def test_a_passing_rate_limit_is_waited_out(served):
    served.reply = lambda request: Refusal(429) if len(served.requests) == 1 else "Red."
    assert written(served.url)[-1].text == "Red."


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Refusal(401, f"Incorrect API key provided: {KEY}"), "refused the key"),
        (Refusal(404, 'model "seer" not found, try pulling it first'), "has no model seer"),
        (Refusal(400, "seer is not a multimodal model"), "takes no pictures"),
        (Refusal(400, "this model does not support image input"), "takes no pictures"),
        (Refusal(429, "Slow down"), "rate limit"),
        (Refusal(307), "redirects"),
        (Refusal(500, f"Crashed\nwith {KEY}"), "status 500 (“Crashed with …”)"),
        ([chunk("It"), {"error": {"message": f"Out of memory {KEY}"}}], "Out of memory"),
        (b"<html>Welcome</html>", "did not stream a chat completion"),
        (HANG, "did not answer in time"),
        ([chunk("It"), HANG], "did not answer in time"),
    ],
)
def test_a_fault_is_one_sentence_without_the_key(served, monkeypatch, reply, cause):
    if "in time" in cause:
        monkeypatch.setenv("LOCANS_SERVER_SECONDS", "0.3")
    served.reply = reply
    with pytest.raises(LocansError) as caught:
        written(served.url)
    assert cause in str(caught.value) and "\n" not in str(caught.value)
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert all(request.path == "/v1/chat/completions" for request in served.requests)


def test_a_refused_connection_is_one_sentence():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(LocansError, match="could not be reached"):
            written(f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")


def test_a_urls_credentials_reach_the_server_and_nothing_else(served, caplog):
    caplog.set_level(logging.DEBUG)
    url = served.url.replace("//", "//ann:p%40ssword@") + "/"
    served.reply = Refusal(400, "No p@ssword")
    with pytest.raises(LocansError) as caught:
        written(url)
    assert (
        served.requests[0].headers["Authorization"] == f"Basic {base64.b64encode(b'ann:p@ssword').decode()}"
    )
    settings = Settings(answerer_url=f"{url}?token=ssword")
    assert settings.server == served.url
    assert "ssword" not in f"{caught.value} {caplog.text} {settings!r} {settings.answerer_name}"


def test_the_users_openai_account_and_proxy_are_not_used(served, monkeypatch):
    monkeypatch.delenv("LOCANS_API_KEY")
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private")
    with chat_server() as proxy:
        for name, value in {"http_proxy": proxy.url.removesuffix("/v1"), "no_proxy": ""}.items():
            monkeypatch.setenv(name, value)
        written(served.url)
    assert "private" not in str(served.requests[0].headers) and not proxy.requests


@pytest.mark.parametrize("url", ["", "127.0.0.1:8000/v1", "ftp://host/v1", "http://ann:1/secret@host/v1"])
def test_a_malformed_url_is_refused_without_being_repeated(url):
    with pytest.raises(InputError, match="must look like") as caught:
        Settings(answerer_url=url)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("reply", [HANG, [chunk(reasoning="Hm"), HANG]])
def test_raising_from_progress_hangs_up_on_a_silent_server(served, reply):
    def stop(stage, fraction):
        if served.requests:
            raise KeyboardInterrupt

    served.reply = reply
    with pytest.raises(KeyboardInterrupt):
        answerer(served.url).verify(view_of(RED, progress=stop), "Is it?")
    assert served.left.wait(20)


@pytest.mark.model
def test_transformers_serve_writes_what_the_same_model_writes_here(tmp_path):
    folder = write_tiny_answerer(tmp_path, "gemma")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", folder, "--device", "cpu"]
    with subprocess.Popen(
        [*command, "--host", "127.0.0.1", "--port", str(port), "--dtype", "float32"]
    ) as server:
        try:
            here = Models(
                Settings(answerer=folder, device="cpu", precision="float32", frame_side=64)
            ).answerer
            grey = view_of((128, 128, 128))  # which JPEG leaves as it is
            expected = list(here.write(grey, "Why?"))[-1].text[:10]
            while server.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.2)
            replies = answerer(f"http://127.0.0.1:{port}/v1", folder).write(grey, "Why?")
            assert next(reply.text[:10] for reply in replies if len(reply.text) > 12) == expected
        finally:
            server.kill()
