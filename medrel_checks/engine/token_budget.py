"""The cap on a model's output tokens, which must leave room for its reasoning.

Azure and Groq charge the whole cap to the quota, so room is given only as it is seen to be needed.
"""

from collections import deque
from dataclasses import replace
from math import ceil

from medrel_checks.models import ModelSpec, Reply, Request
from medrel_checks.models.prices import REASONING_ROOM

NOTE = "Some replies were cut off at the cap, and got more room."
NO_END = "Some replies did not end in all the room that they could get, and are unusable."

_STEP, _MARGIN, _GRAIN = 4, 1.5, 128
_REMEMBERED = 50
_MAX_WASTED = 3
"""Once room was wasted on this many more replies than it saved, the model only runs on."""
_LOOP_CHARACTERS, _LOOP_TIMES = 120, 3


class TokenBudget:
    """The cap on a model's output tokens, raised as its replies are cut off."""

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._needed: deque[int] = deque(maxlen=_REMEMBERED)
        self._wasted = 0

    def with_initial_cap(self, request: Request) -> Request:
        """Raise the request's cap to what recent replies took, so that few are paid for twice."""
        need = _GRAIN * ceil(_MARGIN * max(self._needed, default=0) / _GRAIN)
        cap = min(need, request.max_tokens + REASONING_ROOM)
        return replace(request, max_tokens=cap) if cap > request.max_tokens else request

    def raise_cap(self, request: Request, sent: Request, reply: Reply) -> Request | None:
        """Return the request to send next with more room, or None if the reply to `sent` stands."""
        stops_early = sent.brief and self._spec.provider == "hf"
        # A model in this process calls it a stop when it ends a brief reply after one line.
        cut = replace(reply, finish="length") if stops_early else reply
        if cut.finish != "length" or request.accepts(cut):
            self._wasted -= sent.max_tokens > request.max_tokens and self._wasted > -_MAX_WASTED
            if self._needed or sent.max_tokens > request.max_tokens:
                self._needed.append(_tokens_needed(reply, sent))
            return None
        if stops_early:
            return replace(sent, brief=False)
        cap = reply.sent.get("max_completion_tokens") or reply.sent.get("max_tokens")
        lowered = (cap or sent.max_tokens) < sent.max_tokens
        # Nothing at all is written where the prompt fills the context.
        full = reply.input_tokens and not (reply.output_tokens or reply.text)
        if self._spec.token_cap or lowered or full or self._wasted >= _MAX_WASTED or _loops(reply):
            return None
        most = request.max_tokens + REASONING_ROOM
        if sent.max_tokens >= most:
            self._wasted += 1
            return None
        return replace(sent, max_tokens=min(max(_STEP * sent.max_tokens, 512), most))


def with_cap_notes(request: Request, sent: Request, reply: Reply) -> Reply:
    """Note on the final reply if `request` was `sent` with more room, or if it found no end."""
    if sent != request:
        reply = replace(reply, notes=(*reply.notes, NOTE))
    if reply.finish == "length" and not request.accepts(reply):
        reply = replace(reply, notes=(*reply.notes, NO_END))
    return reply


def with_more_room(spec: ModelSpec, request: Request, stored: Reply) -> Request | None:
    """Return a request with a larger cap, if a stored reply was cut off and one could help."""
    if stored.finish != "length" or NO_END in stored.notes or spec.is_app:
        return None
    return TokenBudget(spec).raise_cap(request, request, stored)


def _loops(reply: Reply) -> bool:
    """Whether the reply repeats itself, so that it would fill any room with the same words."""
    return bool(reply.text) and reply.text.count(reply.text[-_LOOP_CHARACTERS:]) >= _LOOP_TIMES


def _tokens_needed(reply: Reply, sent: Request) -> int:
    """Return the tokens that a reply took, or a lower guess if it was cut off or uncounted."""
    counted = reply.finish != "length" and reply.output_tokens
    return counted or int(sent.max_tokens / _MARGIN)
