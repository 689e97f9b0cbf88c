"""Inspections of bytes and URLs."""

import asyncio
import atexit
import contextlib
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

from . import _native
from ._report import Report
from ._values import Path, Text, card_bytes, contents, options_json

# A thread that calls into a half-finalised interpreter can crash it.
atexit.register(_native.shut_down)


class Credentials(TypedDict, total=False):
    """What is sent to one origin, and to no other."""

    bearer_token: str
    headers: Mapping[str, str]
    client_cert: Path
    client_key: Path
    oauth_token_url: str
    oauth_client_id: str
    oauth_secret: str
    oauth_scope: str


class Inspector:
    """A policy, with the keys and network settings to apply it with. Build one, and share it between threads.

    Args:
        policy: `default`, `strict`, `interop`, or the path of a policy file. With a lock file, and in a resolver,
            the default is `interop`.
        require_signature: Fail a card unless a signature is verified. In a resolver this is the default, unless
            there is a policy or a lock file.
        fail_on: The least severity that fails a card.
        jwks: The text of a key set. One of its keys must then have signed, and none is fetched.
        lock: The path of a lock file. Each card is held to its entry, and one without an entry fails.
        credentials: For each origin, what to send to it.
        ca_cert: PEM files with certificates to trust besides the system's.
        own_origins: Origins that you chose yourself. They may be private, and may go through your proxy.
        allow_private: Let any URL lead to a private address.
        timeout: Seconds for one retrieval, 8 by default. A scan has 2.5 times as long.
        retries: Further tries after a network fault, a timeout, 429 or 5xx.

    Raises:
        TypeError, ValueError, OSError: An option, or a file that it names, cannot be used.
    """

    __slots__ = ("_native",)

    def __init__(
        self,
        *,
        policy: Path | None = None,
        require_signature: bool | None = None,
        fail_on: Literal["critical", "high", "medium", "low", "none"] | None = None,
        jwks: Text | Mapping[str, Any] | None = None,
        lock: Path | None = None,
        credentials: Mapping[str, Credentials] | None = None,
        ca_cert: Path | Iterable[Path] | None = None,
        own_origins: Iterable[str] = (),
        allow_private: bool = False,
        timeout: float | None = None,
        retries: int = 0,
    ) -> None:
        options = options_json(
            policy=policy,
            require_signature=require_signature,
            fail_on=fail_on,
            jwks=contents("jwks", jwks),
            lock=lock,
            credentials=credentials,
            ca_cert=ca_cert,
            own_origins=own_origins,
            allow_private=allow_private,
            timeout=timeout,
            retries=retries,
        )
        self._native = _native.Inspector(options)

    def inspect(self, card: Text, url: str | None = None, *, name: str | None = None) -> Report:
        """Judges the bytes of a card. It opens no socket, so only supplied, pinned and locked keys can verify.

        Args:
            card: The bytes as they arrived. A parsed card may have lost what made it false.
            url: Where the card is published. It selects the pins and the lock's entry.
            name: What the report calls the card.
        """
        return Report(self._native.inspect(card_bytes(card), url, name))

    def scan(self, url: str) -> Report:
        """Fetches a card and its keys, and judges it. A card that cannot be had gives a report without a decision."""
        return Report(self._native.scan(url))

    async def scan_async(self, url: str) -> Report:
        """`scan` for asyncio. Cancelling it closes its connections."""
        return await self._scan_async(url, for_resolver=False)

    async def _scan_async(self, url: str, *, for_resolver: bool) -> Report:
        loop = asyncio.get_running_loop()
        results: asyncio.Queue[_native.Outcome | Exception] = asyncio.Queue()

        def deliver(result: _native.Outcome | Exception) -> None:
            # The loop may have closed meanwhile.
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(results.put_nowait, result)

        running = self._native.start_scan(url, for_resolver, deliver)
        try:
            result = await results.get()
        finally:
            running.cancel()
        if isinstance(result, Exception):
            raise result
        return Report(result)
