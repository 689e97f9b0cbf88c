import os
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("A2A_EVIDENCE", REPOSITORY / "target/debug/a2a-evidence")


@pytest.fixture
def tool(tmp_path):
    """Runs the binary in the test's own folder."""

    def run(*arguments):
        return subprocess.run([BINARY, *arguments], cwd=tmp_path, env={}, capture_output=True, text=True, check=False)

    return run
