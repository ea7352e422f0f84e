"""What the Ask tab shows and plays, in Chromium, with an engine that only finds red."""

import json

import pytest
from playwright.sync_api import expect

from awkward import WRITERS
from browsing import (
    PHONE,
    answered,
    ask,
    download,
    drag,
    opened,
    question_box,
    submit,
    unfold,
    until_player,
    upload,
)
from locans.media.video import VideoFile

SRT = """1
00:00:01,000 --> 00:00:03,000
Hello at the café.

2
00:00:04,000 --> 00:00:06,000
The light is <Red> now.

3
00:00:10,000 --> 00:00:12,000
Goodbye.

"""

# A camera that shows red.
CAMERA = """navigator.mediaDevices.getUserMedia = async () => {
  const canvas = document.createElement("canvas"), pen = canvas.getContext("2d");
  setInterval(() => ((pen.fillStyle = "red"), pen.fillRect(0, 0, 300, 150)), 50);
  return canvas.captureStream();
};"""


def test_every_match_plays_in_turn_and_downloads(page, site, twice):
    card = ask(opened(page, site, twice), "When is it red?")
    expect(card.locator(".places button")).to_have_text(["0:04–0:06", "0:13–0:17"])
    expect(page.locator(".predicted .bar")).to_have_count(2)
    expect(page.locator(".proposals button")).to_have_count(15)
    page.wait_for_function("[...document.querySelectorAll('.places img')].every((each) => each.naturalWidth)")
    page.evaluate("video = document.querySelector('#player video'); video.playbackRate = 2; times = []")
    page.evaluate("video.ontimeupdate = () => times.push(video.currentTime); 0")
    card.get_by_role("button", name="Play all").click()
    until_player(page, "video.paused && Math.abs(video.currentTime - 17) < 0.2")
    times = page.evaluate("times")
    assert any(4.2 < time < 6 for time in times) and not any(7 < time < 12.9 for time in times)
    rows = download(page, ".matches", "CSV").read_text().splitlines()
    assert rows[1:] == ["4.00,6.00,0:04.0,0:06.0", "13.00,17.00,0:13.0,0:17.0"]
    assert VideoFile.open(download(page, ".matches", "Clip")).duration == pytest.approx(6, abs=0.2)


def test_the_timeline_plays_and_seeks_and_so_do_chapters(page, site, twice):
    card = ask(opened(page, site, twice), "Summarise it")
    card.get_by_role("button", name="Half 2").click()
    until_player(page, "video.currentTime == 10")
    page.get_by_label("Play 0:04.0–0:08.0").click()
    until_player(page, "video.paused && Math.abs(video.currentTime - 8) < 0.2")
    playhead, strip = page.locator(".playhead").bounding_box(), page.locator(".strip").bounding_box()
    assert (playhead["x"] - strip["x"]) / strip["width"] == pytest.approx(8 / 20, abs=0.02)
    page.locator(".strip").click()
    page.keyboard.press("Shift+ArrowRight")
    until_player(page, "Math.abs(video.currentTime - 12) < 0.1")


def test_subtitles_give_a_transcript_and_quotations(page, site, twice, tmp_path):
    (tmp_path / "talk.srt").write_text(SRT, encoding="utf-8")
    (tmp_path / "notes.srt").write_text("No times here.")
    upload(opened(page, site, twice), tmp_path / "notes.srt", "subtitles")
    expect(page.locator("#answer > .error")).to_contain_text("notes.srt")
    upload(page, tmp_path / "talk.srt", "subtitles")
    lines = page.locator("#transcript .lines button:visible")
    lines.last.click()
    until_player(page, "video.currentTime == 10")
    page.evaluate("video.currentTime = 2")
    expect(page.locator("#transcript [aria-current]")).to_contain_text("Hello")
    page.get_by_role("searchbox").fill("CAFE")
    card = ask(page, "What is said, perhaps?")
    expect(lines).to_have_text(["0:01Hello at the café."])
    assert download(page, "#transcript", "SRT").read_text(encoding="utf-8") == SRT

    quote, guess = card.locator(".quote"), card.locator(".guess")
    expect(quote).to_contain_text("The light is <Red> now.")
    expect(guess).to_have_text("Best guess Red.")
    assert quote.bounding_box()["y"] < guess.bounding_box()["y"] and not card.locator(".answer").count()
    quote.click()
    until_player(page, "video.paused && Math.abs(video.currentTime - 6) < 0.2")
    ask(page, "What is said?")
    assert card.locator(".answer").bounding_box()["y"] < quote.bounding_box()["y"] and not guess.count()


def test_a_follow_up_is_read_with_the_shown_question_also_from_other_spans(page, site, twice):
    card = ask(opened(page, site, twice), "Which colour?")
    expect(card.locator(".follows")).to_have_count(0)
    expect(ask(page, "And now?").locator(".follows")).to_contain_text("Which colour?")
    page.get_by_role("button", name="Compare with the whole video").click()
    expect(page.locator(".compare .card b")).to_have_text(["Still red.", "Still blue."])
    card.get_by_role("button", name="Ask it alone").click()
    expect(answered(page, "And now?").locator(".answer")).to_have_text("Red.")


def test_work_that_is_asked_for_in_quick_succession_all_arrives(page, site, twice):
    unfold(opened(page, site, twice), "Options and labels").get_by_role("textbox", name="Options").fill(
        "red\nblue"
    )
    ask(page, "Which colour?")
    for start in (0, 3, 8, 13):
        drag(page, "#timeline .strip", start + 0.2, start + 3)
        page.locator("[data-action=compare]").click()
    page.get_by_role("button", name="Answer from every proposal").click()
    expect(page.locator(".compare .card b")).to_have_text(["red", "red", "blue"])
    expect(page.locator(".sweep .best")).to_have_attribute("data-start", "12.0")


def test_answerers_are_chosen_by_name_and_shown_side_by_side(page, site, twice):
    settings = unfold(opened(page, site, twice), "Settings")
    expect(page.locator(".server")).to_have_count(0)
    settings.get_by_label("Side by side with").select_option("remote")
    expect(page.locator(".server")).to_contain_text("127.0.0.1:9")
    unfold(page, "Options and labels").get_by_role("textbox", name="Options").fill("red\nblue")
    card, other = ask(page, "Which colour?"), page.locator(".card.other")
    expect(card.locator(".chosen")).to_have_text("red99%")
    expect(other.locator(".chosen")).to_have_text("red")
    assert "%" not in other.inner_text() and card.bounding_box()["y"] == other.bounding_box()["y"]
    assert "hunter2" not in page.content()

    settings.get_by_label("Answerer").first.select_option("broken")
    submit(page, "When is it red?")
    expect(card.locator(".error")).to_contain_text("The server refused the connection.")
    expect(card.locator(".located")).to_have_text("▶ 0:04.0–0:06.0")
    expect(page.locator(".proposals button")).to_have_count(15)
    expect(other).to_have_attribute("data-state", "done")


def test_only_finished_results_download_and_stop_says_so(page, site, twice, gate):
    card = ask(opened(page, site, twice), "Which colour?")
    submit(page, "Which one, slowly?")
    expect(card.locator(".answer")).to_contain_text("so so")
    stack = json.loads(download(page, "#history", "JSON").read_text())
    assert [(result["question"], result["answer"]) for result in stack] == [("Which colour?", "Red.")]
    page.get_by_role("button", name="Stop").click()
    expect(card).to_contain_text("Stopped before there was an answer")
    expect(page.locator("#answer .answer, #answer progress")).to_have_count(0)
    gate.touch()
    card.get_by_role("button", name="Ask again").click()
    expect(answered(page, "Which one, slowly?").locator(".answer")).to_have_text("Red.")


def test_on_a_phone_what_a_tap_changes_is_in_view(visit, site, twice):
    page = opened(visit(**PHONE), site, twice)
    for question in ("Which colour?", "When is it red?", "What else?"):
        ask(page, question)
    page.locator("[data-action=reopen]").last.tap()
    asked = answered(page, "Which colour?").locator(".asked")
    expect(asked).to_be_in_viewport()
    player = page.locator("#player video").bounding_box()
    assert asked.bounding_box()["y"] >= player["y"] + player["height"]
    page.locator(".proposals button").last.tap()
    expect(page.locator("#player video")).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".proposals [aria-pressed=true]")).to_be_in_viewport()
    page.get_by_role("button", name="Answer from 0:16").tap()
    expect(page.locator(".compare .card").first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth <= 375")


def test_a_video_is_replaced_by_a_drop_or_a_recording(page, site, twice, scene):
    page.add_init_script(CAMERA)
    ask(opened(page, site, twice), "When is it red?")
    expect(page.get_by_text("Replace the video")).to_be_visible()
    dropped = page.evaluate_handle(
        """(bytes) => {
          const files = new DataTransfer();
          files.items.add(new File([new Uint8Array(bytes)], "new.mp4"));
          return files;
        }""",
        list(scene.read_bytes()),
    )
    page.dispatch_event("#player video", "drop", {"dataTransfer": dropped})
    until_player(page, "video.src.endsWith('new.mp4')")
    expect(page.locator("#answer .card, #history .history")).to_have_count(0)

    page.get_by_role("button", name="Record", exact=True).click()
    page.get_by_role("button", name="Start recording").click()
    page.wait_for_function("document.querySelector('#camera video').currentTime > 2")
    page.get_by_role("button", name="Stop and use it").click()
    expect(page.locator("#source")).to_contain_text("recording.")
    expect(ask(page, "Which colour?").locator(".answer")).to_have_text("Red.")
    until_player(page, "video.duration > 1 && video.duration < 60")


def test_bad_input_gets_a_sentence_and_loses_nothing_and_text_stays_text(page, site, scene, tmp_path):
    page.goto(site)
    submit(page, "Why?")
    expect(page.locator("#answer")).to_contain_text("Add a video first")
    upload(page, scene)
    expect(question_box(page)).to_have_value("Why?")
    ask(page, question := "When is </textarea><img src=x onerror=boom()> red, ${1+1} {{value}} @children?")
    (tmp_path / "notes.mp4").write_text("not a video")
    upload(page, tmp_path / "notes.mp4")
    expect(page.locator("#answer")).to_contain_text("notes.mp4 is not a video file.")
    answered(page, question)
    expect(question_box(page)).to_have_value(question)


def test_every_ordinary_file_shows_a_picture(page, site, awkward):
    page.goto(site)
    for name in WRITERS:
        upload(page, awkward / name)
        expect(page.locator("#source")).to_contain_text(name)
        until_player(page, "video.readyState > 1 && Math.abs(video.duration - 20) < 0.3")
        page.evaluate("document.querySelector('#player video').currentTime = 14")
        until_player(page, "!video.seeking && video.readyState > 1")
        shape, top, bottom = page.evaluate(
            """() => {
              const video = document.querySelector("#player video");
              const canvas = new OffscreenCanvas(16, 18).getContext("2d");
              canvas.drawImage(video, 0, 0, 16, 18);
              const colour = (y) => [0, 1, 2].map((i) => canvas.getImageData(8, y, 1, 1).data[i] > 128);
              return [video.videoWidth / video.videoHeight, colour(0), colour(17)];
            }"""
        )
        assert (shape, top, bottom) == (pytest.approx(16 / 9, abs=0.03), [True] * 3, [True, False, False]), (
            name
        )
