"""The result of an inspection."""

import json
from typing import Any, Literal

from . import _native

Decision = Literal["pass", "fail"]
Verdict = Literal["verified", "does_not_verify", "not_accepted", "key_unavailable", "unsigned"]


class Report:
    """The evidence from one inspection. Trust a card only if `passed` is true."""

    __slots__ = ("_outcome",)

    def __init__(self, outcome: _native.Outcome) -> None:
        self._outcome = outcome

    @property
    def passed(self) -> bool:
        """Whether the inspection was complete, and the card passes the policy."""
        return self.decision == "pass"

    @property
    def decision(self) -> Decision | None:
        """None when the card, or a key that the decision needs, was not retrieved."""
        return self._outcome.decision()

    @property
    def verdict(self) -> Verdict | None:
        """What the signatures show. None when no card was retrieved."""
        return self._outcome.verdict()

    @property
    def summary(self) -> str:
        """Why the inspection ended as it did, on one line that is safe to log."""
        return self._outcome.summary()

    @property
    def card_text(self) -> str | None:
        """The very text that was judged, if it passed."""
        return self._outcome.card_text()

    def to_json(self) -> str:
        """The whole report, in the command line's JSON format."""
        return self._outcome.to_json()

    def to_dict(self) -> dict[str, Any]:
        """The same, parsed. Each call builds a new one."""
        report: dict[str, Any] = json.loads(self.to_json())
        return report

    def require_pass(self) -> str:
        """Returns `card_text`, or raises `Rejected` if the inspection failed or was incomplete."""
        if (text := self.card_text) is None:
            raise Rejected(self)
        return text

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<Report decision={self.decision!r} verdict={self.verdict!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.to_json(), self.card_text)


def _restore(text: str, card_text: str | None) -> Report:
    return Report(_native.Outcome(text, card_text))


class Rejected(Exception):
    """A card did not pass. The message says why, and `report` has the evidence."""

    def __init__(self, report: Report) -> None:
        super().__init__(f"The Agent Card was rejected. {report.summary}")
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report,)
