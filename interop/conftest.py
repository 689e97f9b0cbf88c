import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

REPOSITORY = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("A2A_EVIDENCE", REPOSITORY / "target/debug/a2a-evidence")


@pytest.fixture
def tool(tmp_path):
    """Runs the binary in the test's own folder."""

    def run(*arguments):
        return subprocess.run([BINARY, *arguments], cwd=tmp_path, env={}, capture_output=True, text=True, check=False)

    return run


@pytest.fixture
def sign_in_link(tmp_path):
    command = [BINARY, "serve", "--listen", "127.0.0.1:0", "--min-interval", "1", "--per-client", "6"]
    command += ["--max-store", "1"]
    with subprocess.Popen(
        command, cwd=tmp_path, env={}, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as service:
        service.stdout.readline()
        yield service.stdout.readline().split()[-1]
        service.kill()


@pytest.fixture
def page(sign_in_link):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=sign_in_link.split("/status")[0], viewport={"width": 1000, "height": 700})
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        faults = []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog))
        expect.set_options(timeout=30_000)
        yield page
        assert not faults
