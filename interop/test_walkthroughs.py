"""The consumer's and the operator's walk-throughs, run as written but for their ports."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, REPOSITORY
from loopback import free_port


@pytest.mark.parametrize("page", ["calling.md", "watching.md"])
def test_a_walk_through_does_what_it_shows(tmp_path, page):
    text = (REPOSITORY / "docs" / page).read_text()
    for port in ("8000", "8001", "8090"):
        text = text.replace(port, str(free_port()))
    script = "".join(re.findall("```sh\n(.*?)```", text, re.DOTALL)).replace("sleep ", "sleep 2 ")
    script = re.sub(r"(?m)^(.*?) +# exit (\d)$", r"status=0; \1 || status=$?; [ $status = \2 ]", script)
    (tmp_path / "testvectors").symlink_to(REPOSITORY / "testvectors")
    result = subprocess.run(
        ["bash", "-euc", f"trap 'kill $(jobs -p)' EXIT\n{script}"],
        cwd=tmp_path,
        env={"PATH": f"{Path(BINARY).parent}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    for shown in re.findall("```text\n(.*?)\n```", text, re.DOTALL):
        assert shown in result.stdout
