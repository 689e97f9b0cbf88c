"""A private certificate authority and an HTTPS server on loopback, for the interop checks."""

import contextlib
import datetime
import ipaddress
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import uvicorn
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from starlette.types import ASGIApp


def private_pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


class Identity:
    """A new key and its certificate. Without addresses it is an authority, and without an issuer a root."""

    def __init__(
        self, name: str, curve: ec.EllipticCurve, issuer: "Identity | None" = None, addresses: Sequence[str] = ()
    ) -> None:
        self.name: x509.Name = x509.Name.from_rfc4514_string(f"CN={name}")
        self.key: ec.EllipticCurvePrivateKey = ec.generate_private_key(curve)
        signer, now = issuer or self, datetime.datetime.now(datetime.UTC)
        names = [x509.IPAddress(ipaddress.ip_address(address)) for address in addresses]
        purpose = x509.SubjectAlternativeName(names) if names else x509.BasicConstraints(True, None)
        certificate = (
            x509.CertificateBuilder()
            .subject_name(self.name)
            .issuer_name(signer.name)
            .public_key(self.key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - datetime.timedelta(days=1))
            .not_valid_after(now + datetime.timedelta(days=60))
            .add_extension(purpose, critical=not names)
            .sign(signer.key, hashes.SHA384() if signer.key.key_size == 384 else hashes.SHA256())
        )
        self.pem: bytes = certificate.public_bytes(serialization.Encoding.PEM)


def write_certificates(folder: Path, addresses: list[str]) -> None:
    """Writes ca.pem, and server.pem with server.key for these addresses."""
    authority = Identity("ca", ec.SECP256R1())
    server = Identity("server", ec.SECP256R1(), authority, addresses)
    (folder / "ca.pem").write_bytes(authority.pem)
    (folder / "server.pem").write_bytes(server.pem)
    (folder / "server.key").write_bytes(private_pem(server.key))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def serving(app: ASGIApp, port: int, folder: Path) -> Iterator[None]:
    """Serves `app` over HTTPS with the certificates in `folder`."""
    config = uvicorn.Config(
        app, port=port, log_level="error", ssl_certfile=folder / "server.pem", ssl_keyfile=folder / "server.key"
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    while not server.started:
        if not thread.is_alive():
            raise RuntimeError("the server did not start")
        time.sleep(0.02)
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
