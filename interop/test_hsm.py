"""The manual's commands for a key in a PKCS #11 module, against SoftHSM."""

import os
import re
import subprocess
from pathlib import Path

from conftest import BINARY, REPOSITORY

MODULE = "/usr/lib/softhsm/libsofthsm2.so"


def test_a_key_that_never_leaves_its_module_signs_a_card_and_an_attestation(tmp_path):
    (tmp_path / "softhsm.conf").write_text(f"directories.tokendir = {tmp_path}\n")
    (tmp_path / "card.json").write_bytes((REPOSITORY / "testvectors/example/unsigned-card.json").read_bytes())
    environment = {"SOFTHSM2_CONF": str(tmp_path / "softhsm.conf"), "MODULE": MODULE, "PIN": "1234"}
    environment["PATH"] = f"{Path(BINARY).parent}:{os.environ['PATH']}"
    (manual,) = re.findall(
        "## A hardware module.*?```sh\n(.*?)```", (REPOSITORY / "docs/signing.md").read_text(), re.DOTALL
    )
    script = f"""
        softhsm2-util --init-token --free --label cards --pin $PIN --so-pin 5678
        pkcs11-tool --module $MODULE --pin env:PIN --keypairgen --key-type EC:prime256v1 --id 01
        {manual}
        a2a-evidence scan signed.json --jwks jwks.json --signer-command "$SIGNER" --public-key public.pem > attestation.json
        a2a-evidence verify-attestation attestation.json --key jwks.json --card signed.json
    """
    result = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    assert "verified" in result.stdout
