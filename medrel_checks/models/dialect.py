"""What one server accepts, learnt from its refusals, and the requests that follow.

A refusal that names its cause is believed. After any other, the request is tried without each
thing that the server has not yet been seen to take, and a change is kept only if it gets through.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from medrel_checks.models.faults import is_overflow
from medrel_checks.models.protocol import Request
from medrel_checks.models.spec import ModelSpec
from medrel_checks.models.wire import Complaint

_REFUSAL = re.compile(
    r"unsupported|(not|n't) (be )?(support|permit|allow|enabl)|no longer|unknown|unrecogni[sz]ed"
    r"|unexpected|deprecated|extra_forbidden|cannot (both )?be|only the default",
    re.IGNORECASE,
)
_SYSTEM_ROLE = re.compile(r"\bsystem\b|developer instruction", re.IGNORECASE)
_CAP = re.compile(r"max_\w*tokens", re.IGNORECASE)
_LEAST_CAP = 64

Messages = list[dict[str, str]]


@dataclass(frozen=True)
class Habits:
    cap_name: str
    refused: frozenset[str] = frozenset()
    takes_system: bool = True
    tokens: int | None = None
    """The most that a prompt and its cap may come to."""

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [
            "The server refused max_tokens, so max_completion_tokens was sent."
            if name == "max_tokens"
            else f"The server refused {name}, so its own default applied."
            for name in sorted(self.refused)
        ]
        if not self.takes_system:
            notes.append("The server refused a system message, so it opened the user's message.")
        if self.tokens is not None:
            notes.append("The server refused the cap on some replies, so it was lowered.")
        return tuple(notes)


class Dialect:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        newer = "max_completion_tokens" in spec.parameters
        self.habits = Habits("max_completion_tokens" if newer else "max_tokens")
        self._trials: dict[Request, list[Habits]] = {}
        self._temperatures: set[float] = set()
        self._system_passed = False
        self.largest_cap = 0
        """Of the requests that were answered."""

    def form(self, request: Request) -> Habits:
        """How the request's next attempt is made."""
        return next(iter(self._trials.get(request, ())), self.habits)

    def cap(self, request: Request, habits: Habits) -> int:
        wanted = self._spec.token_cap or request.max_tokens
        room = wanted if habits.tokens is None else habits.tokens - _length(request)
        return min(wanted, max(room, _LEAST_CAP))

    def body(self, request: Request, habits: Habits) -> tuple[Messages, dict[str, Any]]:
        messages = [message._asdict() for message in request.messages]
        if not habits.takes_system and _has_system(request):
            messages[1]["content"] = f"{messages[0]['content']}\n\n{messages[1]['content']}"
            del messages[0]
        # Ollama reads a missing temperature as 1, and ignores the newer name for the cap.
        wanted = {"temperature": 0, **self._spec.parameters}
        if request.temperature is not None:
            wanted["temperature"] = request.temperature
        wanted[habits.cap_name] = self.cap(request, habits)
        return messages, {k: value for k, value in wanted.items() if k not in habits.refused}

    def passed(self, request: Request, habits: Habits, sent: dict[str, Any]) -> None:
        if self._trials.pop(request, None):
            self.habits = replace(habits, refused=habits.refused | self.habits.refused)
        self._temperatures.add(sent.get("temperature", -1))
        self._system_passed |= habits.takes_system and _has_system(request)
        self.largest_cap = max(self.largest_cap, sent[habits.cap_name])

    def adapt(self, complaint: Complaint, request: Request, habits: Habits) -> bool:
        """Learn from a refusal of the request in that form. True if its next form will differ."""
        if complaint.status not in (400, 413, 422):
            return False
        if (trials := self._trials.get(request)) and trials[0] is habits:
            del trials[0]
        elif self.body(request, self.habits) != self.body(request, habits):
            return True  # Another request has already taught us.
        if (told := self._as_told(complaint, request)) != self.habits:
            self.habits = told
            self._trials.pop(request, None)
            return True
        if request not in self._trials and not is_overflow(complaint):
            self._trials[request] = list(self._guesses(request))
        return bool(self._trials.get(request))

    def _as_told(self, complaint: Complaint, request: Request) -> Habits:
        habits = self.habits
        name = _named_parameter(complaint, list(self.body(request, habits)[1]))
        if _REFUSAL.search(" ".join([complaint.message, *complaint.codes])):
            # A cap that is too large is refused with its size. One of the wrong name is not.
            sized = str(self.cap(request, habits)) in complaint.message
            if name == "max_tokens" and not sized:
                refused = habits.refused | {name}
                return replace(habits, refused=refused, cap_name="max_completion_tokens")
            if name and name != habits.cap_name:  # With no cap at all, no budget could hold.
                return replace(habits, refused=habits.refused | {name})
            if _SYSTEM_ROLE.search(complaint.message) and _has_system(request):
                return replace(habits, takes_system=False)
        too_large = complaint.status == 413 or is_overflow(complaint)
        cap = self.cap(request, habits)
        if (too_large or _CAP.search(f"{name} {complaint.message}")) and cap > _LEAST_CAP:
            return replace(habits, tokens=_length(request) + cap // 2)
        return habits

    def _guesses(self, request: Request) -> Iterator[Habits]:
        habits, forms = self.habits, [self.habits]
        sent, cap = self.body(request, habits)[1], self.cap(request, habits)
        if "temperature" in sent and sent["temperature"] not in self._temperatures:
            forms.append(replace(habits, refused=habits.refused | {"temperature"}))
        if _has_system(request) and habits.takes_system and not self._system_passed:
            forms += [replace(form, takes_system=False) for form in forms]
        yield from forms[1:]
        while cap > max(self.largest_cap, 4 * _LEAST_CAP):
            cap //= 2
            yield replace(habits, tokens=_length(request) + cap)


def _has_system(request: Request) -> bool:
    return len(request.messages) > 1 and request.messages[0].role == "system"


def _length(request: Request) -> int:
    """Roughly, in tokens."""
    return sum(len(message.content) for message in request.messages) // 4


def _named_parameter(complaint: Complaint, sent: list[str]) -> str | None:
    if complaint.param in sent:
        return complaint.param
    # Anthropic and Gemini name the parameter only in the message.
    words = re.findall(r"\w+", complaint.message.lower())
    return next((word for word in words if word in sent), None)
