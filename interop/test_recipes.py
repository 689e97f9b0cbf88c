"""docs/serving.md takes each SDK from its stock card to a verified one."""

import contextlib
import json
import re
import shlex
import socket
import subprocess
import sys
import time

import pytest
from conftest import REPOSITORY
from loopback import free_port, write_certificates
from sdks import ask

PAGE = (REPOSITORY / "docs/serving.md").read_text()
STOCK = REPOSITORY / "interop/stock"
SERVERS = {
    "python": ([sys.executable, STOCK / "python_sdk.py"], "python", "python-1"),
    "adk": ([REPOSITORY / "target/venv-adk/bin/python", STOCK / "adk.py"], "python", "python-1"),
    "javascript": (["node", STOCK / "javascript_sdk.js"], "js", "js-1"),
}


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL)


@contextlib.contextmanager
def running(command, port, folder):
    with subprocess.Popen(command, cwd=folder) as server:
        try:
            while server.poll() is None:
                with socket.socket() as caller:
                    if caller.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield
        finally:
            server.kill()


@pytest.mark.parametrize("name", SERVERS)
def test_a_stock_card_ends_verified(tool, tmp_path, name):
    (command, language, client), port = SERVERS[name], free_port()
    (sign, check), (recipe,) = blocks("sh"), blocks(language)
    write_certificates(tmp_path, ["127.0.0.1"])

    def follow(block, *more):
        for line in block.replace("https://agent.example.com", f"https://127.0.0.1:{port}").splitlines():
            program, *arguments = shlex.split(line)
            if program != "a2a-evidence":
                subprocess.run([program, *arguments], cwd=tmp_path, check=True)
                continue
            result = tool(*arguments, *more, *(["--ca-cert", "ca.pem"] if arguments[0] in ("fix", "scan") else []))
            assert result.returncode == 0, result.stderr + result.stdout
        return result

    with running([*command, str(port)], port, tmp_path):
        follow(sign)
    with running([*command, str(port), recipe], port, tmp_path):
        report = json.loads(follow(check, "--format", "json").stdout)
    assert (report["signature"]["verdict"], report["grade"]) == ("verified", "A")
    published = tmp_path / "public/.well-known"
    assert ask(client, published / "jwks.json", [published / "agent-card.json"])[0]["accepted"]
