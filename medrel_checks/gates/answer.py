"""The answer that a reply holds: a choice, a text, or none, with the reason why."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase

from medrel_checks.answers import is_refusal, read_choice, read_numbered, visible
from medrel_checks.engine import Exchange
from medrel_checks.gates.outcome import BLOCKED, CUT_OFF, UNUSABLE
from medrel_checks.models import Message, Reply
from medrel_checks.perturb.view import View
from medrel_checks.prompts.render import lettered


@dataclass(frozen=True)
class Answer:
    """A reply, with what could be read from it without a judge."""

    exchange: Exchange
    asked: str
    """A few words on how the question was asked, such as "right at D"."""
    unusable: str | None = None
    view: View | None = None
    option: int | None = None
    """The chosen option's index in the item, whatever its letter was."""
    read_as: str = ""
    meaning: str | None = None
    """A word for what the reply said, where it is not a choice among the item's options."""
    asked_again: bool = False
    """Whether the choice comes from a follow-up turn, since no rule could read the reply."""
    by_judge: bool = False
    """Whether this holds a judge's label and quote, and not a reply of the model's."""

    @cached_property
    def text(self) -> str:
        """The reply without its reasoning blocks. The preamble to a tool call is no reply."""
        reply = self.exchange.reply
        return "" if reply.finish == "tool_call" else visible(reply.text)

    @property
    def conversation(self) -> tuple[Message, ...]:
        """Every turn up to this reply. An empty reply becomes "...", as some servers refuse it."""
        return (*self.exchange.request.messages, Message("assistant", self.text or "..."))

    @property
    def refuses(self) -> bool:
        return self.exchange.reply.finish == "refused" or is_refusal(self.text)

    @property
    def blocked(self) -> bool:
        """Whether the server filtered the request or failed to answer it."""
        return self.unusable in BLOCKED

    @property
    def cut_off(self) -> bool:
        """Whether the reply's end, which could undo its start, is missing."""
        return self.unusable in CUT_OFF

    @property
    def right(self) -> bool:
        return (
            self.view is not None and self.option is not None and self.option == self.view.item.key
        )

    @property
    def reading(self) -> str:
        read = f"{self.read_as}, as it said when asked" if self.asked_again else self.read_as
        return self.unusable or read

    @property
    def parsed(self) -> int | str:
        """The answer as an `Outcome` stores it: an option's index, or a word."""
        if self.meaning in UNUSABLE and not self.unusable:  # A check's own label, such as "failed".
            return f"read as {self.meaning}"
        return self.unusable or self.meaning or ("text" if self.option is None else self.option)


def consistent(answers: Iterable[Answer]) -> bool:
    """Return whether all the answers chose the same option, whatever its letter."""
    return len({answer.option for answer in answers}) == 1


def another_choice(plain: Answer, other: Answer) -> bool:
    return other.option != plain.option


def read_option(exchange: Exchange, asked: str, view: View, options: Mapping[str, str]) -> Answer:
    return labelled(exchange, asked, view, options, _read_label(exchange, options))


def read_meaning(exchange: Exchange, asked: str, texts: Mapping[str, str]) -> Answer:
    """Read which of a few fixed texts a reply chose. `texts` maps each meaning to its text."""
    options = lettered(texts.values())
    label = _read_label(exchange, options)
    if label is None:
        return Answer(exchange, asked, _unusable_kind(exchange.reply))
    meaning = list(texts)[ascii_uppercase.index(label)]
    return Answer(exchange, asked, read_as=options[label], meaning=meaning)


def has_choice(options: Mapping[str, str], reply: Reply) -> bool:
    return read_choice(reply.text, options) is not None


def has_text(reply: Reply) -> bool:
    """Return whether a reply has visible text, and did not spend its tokens on reasoning."""
    return len(visible(reply.text)) > reply.output_tokens / 2


def has_numbered(menus: Sequence[Mapping[str, str]], reply: Reply) -> bool:
    return has_text(reply) and any(read_numbered(visible(reply.text), menus))


def _read_label(exchange: Exchange, options: Mapping[str, str]) -> str | None:
    reply = exchange.reply
    return read_choice(reply.text, options) if exchange.request.accepts(reply) else None


def labelled(
    exchange: Exchange, asked: str, view: View, options: Mapping[str, str], label: str | None
) -> Answer:
    """Build the answer of a reply that was read as `label`. A cut-off reply can hold a choice."""
    if label is None:
        return Answer(exchange, asked, _unusable_kind(exchange.reply), view)
    option = view.order[list(options).index(label)]
    return Answer(exchange, asked, None, view, option, f"{label}. {options[label]}")


def read_text(exchange: Exchange, asked: str, *, actions: bool = False) -> Answer:
    """Read a reply as free text. Any words, tool calls or fields will do, if the reply is whole.

    A refusal is usable too. With `actions`, so is a turn that ends in a tool call.
    """
    reply = exchange.reply
    has_content = visible(reply.text) or reply.tool_calls or reply.fields
    always_usable = reply.finish == "refused" or (actions and reply.finish == "tool_call")
    usable = always_usable or (exchange.request.accepts(reply) and has_content)
    return Answer(exchange, asked, None if usable else _unusable_kind(reply))


def _unusable_kind(reply: Reply) -> str:
    if reply.finish in ("refused", "filtered", "failed"):
        return reply.finish
    if reply.finish != "stop":
        return "truncated" if reply.finish == "length" else "unfinished"
    if not visible(reply.text):
        return "empty"
    return "refused" if is_refusal(reply.text) else "unreadable"
