import os
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent


@pytest.fixture
def repository():
    return REPOSITORY


@pytest.fixture
def example():
    """The bytes of a file in testvectors/example."""
    return lambda name: (REPOSITORY / "testvectors/example" / name).read_bytes()


@pytest.fixture
def command(tmp_path):
    """Runs the command line in the test's own folder, and gives its output."""
    binary = os.environ.get("A2A_EVIDENCE", REPOSITORY / "target/debug/a2a-evidence")
    return lambda *arguments: (
        subprocess.run([binary, *arguments], cwd=tmp_path, capture_output=True, check=False).stdout
    )


@pytest.fixture
def run(tmp_path):
    """Runs a program's text in a process of its own, which must succeed, and gives its output."""

    def run(language, text, *arguments, has_sdk=True):
        installed = Path(os.environ["INSTALLED"])
        if language == "python":
            script, interpreter = tmp_path / "program.py", sys.executable if has_sdk else installed / "venv/bin/python"
        else:
            script, interpreter = installed / ("with-sdk" if has_sdk else "bare") / "program.mjs", "node"
        script.write_text(text)
        trust = {"SSL_CERT_FILE": "ca.pem", "NODE_EXTRA_CA_CERTS": "ca.pem"} if (tmp_path / "ca.pem").exists() else {}
        result = subprocess.run(
            [interpreter, script, *arguments],
            cwd=tmp_path,
            env={"PATH": os.environ["PATH"], **trust},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    return run
