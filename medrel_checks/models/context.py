"""Detecting from token counts that a server truncated a prompt silently, as Ollama does."""

from collections.abc import Sequence

from medrel_checks.models.protocol import Message

_LONG = 4000
"""Characters. A shorter prompt fits any context."""
_MIN_REAL_COUNT = 256
"""For a long prompt, less is more likely a placeholder than a count."""
_TEMPLATE_TOKENS = 600
"""The most that a chat template adds."""


class PromptCounts:
    def __init__(self) -> None:
        self._counts: dict[int, int] = {}
        """The tokens of earlier prompts, by the hash of their messages."""

    def was_truncated(self, messages: tuple[Message, ...], counted: int) -> bool:
        """Whether the server `counted` fewer tokens than these messages must have."""
        words = _words(messages)
        length = len(" ".join(words))
        # A conversation has the tokens of its last prompt, and at least one for each word since.
        earlier = self._counts.get(hash(messages[:-2]))
        least = earlier + len(_words(messages[-2:])) if earlier else 0
        # A placeholder, or a count that includes retrieved documents, says nothing of the next.
        if earlier or len(words) <= counted <= length + _TEMPLATE_TOKENS:
            self._counts[hash(messages)] = max(counted, least)
        if not counted or length <= _LONG:
            return False
        # One message that is too long is cut to the context's size, or to two more than its half.
        at_a_size = counted >= 2048 and 1 in (counted.bit_count(), (counted - 2).bit_count())
        too_few = counted < len(words) or length / counted > (4.5 if at_a_size else 8)
        return counted < least or (too_few and counted >= _MIN_REAL_COUNT)


def _words(messages: Sequence[Message]) -> list[str]:
    return [word for message in messages for word in message.content.split()]
