"""A visit outlasts a reload, a lost connection and a restart, and belongs to one browser."""

import os
import time
from contextlib import closing

import pytest
from playwright.sync_api import expect

from browsing import Proxy, answered, ask, drag, opened, question_box, settled, submit, unfold, until_player
from locans.ui.serving import uploads
from locans.ui.visits import desk


@pytest.fixture
def proxy(site):
    with closing(Proxy(site)) as proxy:
        yield proxy


def visit_files(page, cache_folder):
    """The folder that holds the page's video, and the saved visit."""
    name = page.locator("#player video").get_attribute("src").split("/")[-3]
    return uploads.uploads_folder() / uploads.VISITS / name, cache_folder / "visits" / f"{name}.json"


def test_a_reload_brings_everything_back_but_only_in_that_browser(visit, site, twice):
    page = opened(visit(), site, twice)
    ask(page, "Which colour?")
    card = ask(page, "When is it red?")
    drag(page, "#timeline .human", 4, 8)
    question_box(page).fill("Half a quest")
    page.reload()  # at once, before the typing was sent
    expect(card.locator(".iou")).to_contain_text("0.50")
    expect(page.locator("#history .entry")).to_have_count(2)
    expect(question_box(page)).to_have_value("Half a quest")
    until_player(page, "video.duration == 20")

    (stranger := visit()).goto(site)
    expect(stranger.get_by_text("Drop a video here")).to_be_visible()
    expect(stranger.locator("#answer .notice")).to_have_count(0)


def test_a_cut_during_an_answer_loses_nothing_and_repeats_nothing(page, site, proxy, twice, gate):
    card = ask(opened(page, proxy.address, twice), "Which colour?")
    submit(page, "Which one, slowly?")
    expect(card.locator(".answer")).to_contain_text("so so")
    proxy.cut()
    expect(page.locator("#ask .offline")).to_be_visible()
    drag(page, "#timeline .human", 4, 8)
    gate.touch()
    proxy.target = site
    expect(answered(page, "Which one, slowly?").locator(".iou")).to_contain_text("0.50")
    expect(page.locator("#ask .offline")).to_be_hidden()

    proxy.deaf = True
    submit(page, "What else?")
    expect(page.locator("#ask .offline")).to_be_visible()
    proxy.deaf = False
    answered(page, "What else?")
    expect(card).to_have_attribute("data-case", "3")


def test_an_answer_that_a_restart_interrupts_is_finished_after_it(page, colour_app, site, proxy, twice, gate):
    with colour_app() as proxy.target:
        unfold(opened(page, proxy.address, twice), "Options and labels").get_by_label("Right answer").fill(
            "red"
        )
        card = ask(page, "Which colour?")
        page.get_by_role("button", name="Compare with the whole video").click()
        expect(page.locator(".compare .seen")).to_have_count(2)
        submit(page, "And slowly?")
        expect(card.locator(".answer")).to_contain_text("so so")
    gate.touch()
    proxy.target = site  # another process, which has never seen this visitor
    expect(answered(page, "And slowly?").locator(".answer")).to_have_text("Still red.")
    page.locator("[data-action=reopen]").last.click()
    expect(card).to_contain_text("Success")
    expect(page.locator(".compare .card b")).to_have_text(["Red.", "Blue."])


def test_forgetting_deletes_this_visitors_files_and_no_others(visit, site, twice, cache_folder):
    page, other = (opened(visit(), site, twice) for _ in range(2))
    ask(page, "Which colour?")
    kept = visit_files(page, cache_folder)
    assert all(path.exists() for path in kept)
    cached = set(cache_folder.rglob("*.val"))
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Forget my files").click()
    expect(page.get_by_text("Drop a video here")).to_be_visible()
    assert not any(path.exists() for path in kept)
    assert len(cached - set(cache_folder.rglob("*.val"))) >= 20  # a frame for each second
    page.reload()
    expect(page.get_by_text("Drop a video here")).to_be_visible()
    expect(page.locator("#answer .notice")).to_have_count(0)
    expect(ask(other, "Which colour?").locator(".answer")).to_have_text("Red.")


def test_files_last_from_a_visits_last_change_and_then_the_page_says_so(
    page, site, twice, cache_folder, monkeypatch
):
    ask(opened(page, site, twice), "Which colour?")
    folder, saved = visit_files(page, cache_folder)
    monkeypatch.setenv("LOCANS_KEEP_HOURS", "24")

    def age(*paths):
        for path in paths:
            os.utime(path, (time.time() - 25 * 3600,) * 2)
        uploads.sweep()
        desk.sweep()
        page.reload()
        settled(page)

    age(*folder.rglob("*"))
    answered(page, "Which colour?")
    age(saved, folder, *folder.rglob("*"))
    expect(page.locator("#answer")).to_contain_text("has expired")
    assert not saved.exists() and not folder.exists()
