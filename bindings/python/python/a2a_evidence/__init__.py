"""Verify and sign A2A Agent Cards.

A bad card is a report, and a bad argument is an exception. `a2a_evidence.sdk` guards the official SDK's client.
"""

from . import _native
from ._inspector import Credentials, Inspector
from ._report import Decision, Rejected, Report, Verdict
from ._signer import SignedCard, Signer, generate_key

__all__ = [
    "Credentials",
    "Decision",
    "Inspector",
    "Rejected",
    "Report",
    "SignedCard",
    "Signer",
    "Verdict",
    "generate_key",
]
__version__ = _native.VERSION
