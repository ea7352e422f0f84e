"""Using the pages as a visitor does, and a proxy that can cut them off."""

import socket
from contextlib import suppress
from threading import Thread

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}


def settled(page, tab="#ask"):
    """Waits until the server has answered everything that the visitor did."""
    expect(page.locator(f"{tab} .visit")).to_have_attribute("aria-busy", "false")


def upload(page, path, role="video", tab="#ask"):
    page.locator(f"{tab} .chooser [data-upload={role}]").first.set_input_files(path)
    settled(page, tab)


def opened(page, address, path):
    page.goto(address)
    upload(page, path)
    expect(page.locator("#timeline .strip img").first).to_be_visible()
    return page


def question_box(page):
    return page.get_by_role("textbox", name="Question", exact=True)


def submit(page, question):
    question_box(page).fill(question)
    question_box(page).press("Enter")


def answered(page, question):
    settled(page)
    card = page.locator("#answer .card").first
    expect(card.locator(".asked")).to_have_text(question)
    expect(card).to_have_attribute("data-state", "done")
    return card


def ask(page, question):
    submit(page, question)
    return answered(page, question)


def unfold(page, summary):
    """Opens a drawer, and gives it."""
    drawer = page.locator("details:visible", has=page.locator("summary", has_text=summary))
    if drawer.get_attribute("open") is None:
        drawer.locator("summary").first.click()
    return drawer


def drag(page, selector, start, end, duration=20):
    box = page.locator(selector).bounding_box()
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] * start / duration, y)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * end / duration, y, steps=4)
    page.mouse.up()


def download(page, within, name):
    with page.expect_download() as waiting:
        page.locator(within).get_by_role("button", name=name, exact=True).click()
    return waiting.value.path()


def until_player(page, condition):
    page.wait_for_function(f"(video = document.querySelector('#player video')) && {condition}")


class Proxy:
    """Passes connections on to `target`, an app's address on this machine. Without one, it drops them."""

    def __init__(self, target):
        self.target, self.connections, self.deaf = target, [], False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.target = None
        while self.connections:
            _hang_up(self.connections.pop())

    def close(self):
        self.cut()
        _hang_up(self.listener)

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self.listener.accept()[0]
                try:
                    far = socket.create_connection(("127.0.0.1", int(self.target.rpartition(":")[2])))
                except (AttributeError, OSError):
                    _hang_up(near)
                    continue
                self.connections += [near, far]
                Thread(target=self._pass, args=(near, far, False), daemon=True).start()
                Thread(target=self._pass, args=(far, near, True), daemon=True).start()

    def _pass(self, source, sink, replies):
        """While it is `deaf`, requests arrive and their replies are lost."""
        with suppress(OSError):
            while (data := source.recv(65536)) and not (replies and self.deaf):
                sink.sendall(data)
        _hang_up(source)
        _hang_up(sink)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
