"""What the walks through the service's pages share. SCREENSHOTS names a folder for a picture of each state."""

import contextlib
import http.server
import json
import os
import threading
from pathlib import Path

from conftest import REPOSITORY

EXAMPLE = REPOSITORY / "testvectors/example"
CARD = json.loads((EXAMPLE / "card.json").read_text())
UNSIGNED = json.loads((EXAMPLE / "unsigned-card.json").read_text())
MARKUP = "<img src=x onerror=alert(1)>"


def look(page, name):
    for scheme, width in [("dark", 375), ("light", 1000)]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("main img:not(.badges img)").count() == 0
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}-{scheme}.png", full_page=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return started.value.path()


def copied(page, name):
    page.get_by_role("button", name=name).first.click()
    return page.evaluate("navigator.clipboard.readText()")


@contextlib.contextmanager
def origin_of(answer):
    """Serves on loopback. `answer` gets the path, the headers and any JSON body, and gives a status or a document."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers["content-length"] or 0))
            reply = answer(self.path, self.headers, json.loads(sent or "null"))
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
