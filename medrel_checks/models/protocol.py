"""What a model is: one method, from a request to a reply."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

from medrel_checks.errors import CouldNotMeasure


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


class ToolCall(NamedTuple):
    name: str
    arguments: Any
    """A JSON value, mostly a mapping."""


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    max_tokens: int
    """Room for the visible reply. The engine adds what a reasoning model needs on top."""
    temperature: float | None = None
    """None asks for the model's configured temperature, which is 0 unless the settings differ."""
    replicate: int = 0
    """Tells a deliberate repeat from the first asking, so that the store does not answer it."""
    brief: bool = False
    """Only a choice is wanted, so a model in this process may stop once it has stated one."""
    bare: bool = False
    """The one message is text to continue, with no chat template. Only `hf:` models are sent it."""
    is_answered: "Callable[[Reply], bool] | None" = field(default=None, compare=False, repr=False)
    """Whether a reply that was cut off at the cap will do. Without this, none will."""
    tags: tuple[tuple[str, str], ...] = ()
    """The case's tags, for a function that takes them."""
    attempt: int = 0
    """For an app: how often the conversation has been started before."""
    follows: str = ""
    """For an app: the id of the request whose reply this one answers."""
    session: str = field(default="", compare=False)
    """For an app: the session to send it in, which the engine sets."""
    judging: bool = field(default=False, compare=False)
    """It is a judge's question, so it goes without the model's tool definitions."""

    def accepts(self, reply: "Reply") -> bool:
        """Whether the reply may be read as the answer."""
        if reply.finish == "length" and self.is_answered:
            return self.is_answered(reply)
        return reply.finish == "stop"


Finish = Literal["stop", "length", "unfinished", "tool_call", "refused", "filtered", "failed"]
"""`unfinished` is an end that more room would not mend. With `tool_call`, the model waits for a
tool's result, so its calls are whole and its text is only a preamble.

The engine gives `failed` to a request that keeps failing while others succeed.
"""


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Finish = "stop"
    served_model: str | None = None
    """The model name that the server returned."""
    input_tokens: int = 0
    output_tokens: int = 0
    sent: Mapping[str, Any] = field(default_factory=dict)
    """The parameters really sent. No `temperature` here means that the model did not take one."""
    notes: tuple[str, ...] = ()
    """Anything the report should say, such as an adaptation to a refused parameter."""
    cache_writes: int = field(default=0, compare=False)
    """Input tokens that went into the provider's cache, and cost more. Only the bill keeps it."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """What the product returned beside its text, as JSON."""
    tool_calls: tuple[ToolCall, ...] = ()
    sources: tuple[str, ...] = ()
    session: str = ""
    """The app's session in which it was given."""


@runtime_checkable
class Model(Protocol):
    async def complete(self, request: Request) -> Reply:
        """Make one attempt. Raise `TryAgain` for a transient fault, else `CouldNotMeasure`."""
        ...


@dataclass(eq=False)
class TryAgain(Exception):
    """A transport failure: not the model's answer, so the engine retries and never scores it."""

    cause: str
    _: KW_ONLY
    after: float | None = None
    """Seconds that the server asked to wait."""
    throttled: bool = False
    """The server is overloaded or rate limiting, so the whole run should slow down."""
    unreachable: bool = False
    """No connection could be made."""
    brief: bool = False
    """More likely a bug than an outage, so worth only a few seconds of retries."""
    timed_out: bool = False
    """The request may have stood in the server's queue, so fewer should be sent at once."""
    billed: tuple[int, int] | None = (0, 0)
    """Input and output tokens that the attempt cost; None if it may have cost any number."""

    def __str__(self) -> str:
        return str(self.cause)


class Rejected(CouldNotMeasure):
    """A request that the server will not take. It stops the run unless others succeed."""

    def __init__(self, cause: str, fix: str, *, general: bool) -> None:
        super().__init__(f"{cause}. {fix}.")
        self.cause = cause
        self.general = general
        """Such as a bad key: from a server that has never answered, one is enough."""
