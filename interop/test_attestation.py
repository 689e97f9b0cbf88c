"""Attestations agree with securesystemslib, in both directions, and cosign verifies them."""

import json
import re
import shutil
import subprocess

import pytest
from conftest import REPOSITORY
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from loopback import private_pem
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import CryptoSigner, SSlibKey

KEYS = {
    "P-256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "P-384": lambda: ec.generate_private_key(ec.SECP384R1()),
    "Ed25519": ed25519.Ed25519PrivateKey.generate,
    "RSA": lambda: rsa.generate_private_key(65537, 2048),
    "keygen ES256": None,
    "keygen EdDSA": None,
}


@pytest.mark.parametrize("kind", KEYS)
def test_each_side_verifies_the_other(tool, tmp_path, kind):
    if KEYS[kind]:
        (tmp_path / "k.pem").write_bytes(private_pem(KEYS[kind]()))
    else:
        tool("keygen", "--key", "k.pem", "--jwks", "k.json", "--alg", kind.split()[1])
    private = serialization.load_pem_private_key((tmp_path / "k.pem").read_bytes(), None)
    result = tool("scan", REPOSITORY / "testvectors/example/card.json", "--attest", "k.pem")
    envelope = Envelope.from_dict(json.loads(result.stdout))
    public = SSlibKey.from_crypto(private.public_key(), keyid=next(iter(envelope.signatures)))
    assert envelope.verify([public], 1)

    envelope.payload += b" "
    with pytest.raises(VerificationError):
        envelope.verify([public], 1)

    envelope.sign(CryptoSigner(private, public))
    (tmp_path / "theirs.dsse").write_text(json.dumps(envelope.to_dict()))
    (tmp_path / "public.pem").write_bytes(
        private.public_key().public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    )
    assert tool("verify-attestation", "theirs.dsse", "--key", "public.pem").returncode == 0


@pytest.mark.skipif(not shutil.which("cosign"), reason="cosign is not installed")
@pytest.mark.parametrize("kind", ["P-256", "P-384", "Ed25519", "RSA"])
def test_cosign_verifies_it_as_the_manual_says(tool, tmp_path, kind):
    (tmp_path / "k.pem").write_bytes(private_pem(KEYS[kind]()))
    subprocess.run(["openssl", "pkey", "-in", "k.pem", "-pubout", "-out", "public.pem"], cwd=tmp_path, check=True)
    card = shutil.copy(REPOSITORY / "testvectors/example/card.json", tmp_path)
    tool("scan", card, "--attest", "k.pem", "--attestation", "report.dsse", "--bundle", "bundle.json")
    page = (REPOSITORY / "docs/evidence.md").read_text()
    _, *arguments = re.search("^cosign .*", page, re.MULTILINE)[0].split()
    arguments += re.search("P-384 key, add `(.*?)`", page)[1].split() if kind == "P-384" else []

    def verifies():
        # Nothing listens at the proxy, so cosign reaches no service of Sigstore's.
        environment = {"HOME": str(tmp_path), "HTTPS_PROXY": "http://127.0.0.1:1"}
        command = [shutil.which("cosign"), *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, check=False).returncode == 0

    assert verifies()
    shutil.copy(REPOSITORY / "testvectors/example/tampered-card.json", card)
    assert not verifies()
