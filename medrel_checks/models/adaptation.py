"""What one server accepts, learnt from its refusals, and the requests that follow.

A refused request is tried without what the refusal names, or else without each thing that the
server has not yet been seen to take. A change is kept only if it gets through, since the refusal
of a blocked question may well speak of a "safety system", or quote a patient's temperature.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from medrel_checks.models.faults import ApiError
from medrel_checks.models.prices import thinking_budget
from medrel_checks.models.protocol import Request
from medrel_checks.models.spec import ModelSpec
from medrel_checks.models.wire import JsonDict

_REFUSAL = re.compile(
    r"unsupported|(not|n't) (be )?(support|permit|allow|enabl)|no longer|unknown|unrecogni[sz]ed"
    r"|unexpected|deprecated|extra_forbidden|cannot (both )?be|only the default",
    re.IGNORECASE,
)
_MIN_CAP = 64
_SAMPLING = {
    *("temperature", "top_p", "top_k", "min_p", "seed", "stop", "n"),
    *("frequency_penalty", "presence_penalty", "repetition_penalty"),
}
"""All of the user's that may be dropped. Another may say where text goes, or how long it stays."""
_TOOLS = {"tools", "tool_choice", "parallel_tool_calls", "functions", "function_call"}
_OPENAI_HOSTS = (".openai.com", ".azure.com")
_OPENAI_NAME = re.compile(r"(openai/|azure/)?(ft:|chat)?(gpt-|o)\d")


@dataclass(frozen=True)
class RequestAdaptations:
    """The changes to a request that make a server accept it."""

    cap_name: str
    refused: frozenset[str] = frozenset()
    takes_system: bool = True
    lowered: tuple[int, int] | None = None
    """A prompt's length and the cap that it gets. A shorter prompt gets that much more."""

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
        if self.lowered:
            notes.append("The server refused the cap on some replies, so it was lowered.")
        return tuple(notes)


@dataclass
class _Trials:
    """The adaptations that one refused request has tried, and has yet to try."""

    untried: list[RequestAdaptations] = field(default_factory=list)
    refused: list[RequestAdaptations] = field(default_factory=list)
    guessed: bool = False


class RequestAdapter:
    """Builds the requests to one server. A `form` is the adaptations that one attempt has."""

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        newer = "max_completion_tokens" in spec.parameters
        self.adaptations = RequestAdaptations("max_completion_tokens" if newer else "max_tokens")
        self._added = {"temperature": 0} | ({"store": False} if may_store(spec) else {})
        self._droppable = _SAMPLING | (self._added.keys() - spec.parameters.keys())
        self._trials: dict[Request, _Trials] = {}
        self._temperatures: set[float] = set()
        self._system_passed = False
        self._largest_sum = 0
        self.largest_cap = 0
        """The largest cap of a request that was answered."""

    def form(self, request: Request) -> RequestAdaptations:
        """Return the adaptations for the request's next attempt."""
        trials = self._trials.get(request)
        return trials.untried[0] if trials and trials.untried else self.adaptations

    def cap(self, request: Request, form: RequestAdaptations) -> int:
        thinking = thinking_budget(self._spec)  # Claude refuses a cap that does not exceed it.
        wanted = self._spec.token_cap or request.max_tokens + thinking
        length, cap = form.lowered or (0, wanted)
        return min(wanted, max(cap + max(length - _length(request), 0), _MIN_CAP + thinking))

    def body(self, request: Request, form: RequestAdaptations) -> tuple[list[JsonDict], JsonDict]:
        """Return the messages and the parameters to send."""
        messages = [message._asdict() for message in request.messages]
        if not form.takes_system and _has_system(request):
            messages[1]["content"] = f"{messages[0]['content']}\n\n{messages[1]['content']}"
            del messages[0]
        # Ollama reads a missing temperature as 1, and ignores the newer name for the cap.
        wanted = {**self._added, **self._spec.parameters}
        if request.temperature is not None:
            wanted["temperature"] = request.temperature
        wanted[form.cap_name] = self.cap(request, form)
        dropped = form.refused | (_TOOLS if request.judging else set())
        return messages, {k: value for k, value in wanted.items() if k not in dropped}

    def record_success(self, request: Request, form: RequestAdaptations, sent: JsonDict) -> None:
        """Record that the server answered the request in this form."""
        if self._trials.pop(request, None):
            # What other requests have passed with, they keep.
            dropped = form.refused - ({"temperature"} if self._temperatures else set())
            self.adaptations = replace(
                form,
                refused=dropped | self.adaptations.refused,
                takes_system=form.takes_system or self._system_passed,
            )
        if "temperature" in sent:
            self._temperatures.add(sent["temperature"])
        self._system_passed |= form.takes_system and _has_system(request)
        self.largest_cap = max(self.largest_cap, sent[form.cap_name])
        self._largest_sum = max(self._largest_sum, _length(request) + sent[form.cap_name])

    def adapt(self, error: ApiError, request: Request, form: RequestAdaptations) -> bool:
        """Learn from a refusal of the request in that form. True if its next form will differ."""
        if not error.is_bad_request:
            return False
        if self.body(request, self.form(request)) != self.body(request, form):
            return True  # Another request has already taught us.
        trials = self._trials.setdefault(request, _Trials())
        trials.refused.append(form)
        if (named := self._named_change(error, request, form)) not in trials.refused:
            trials.untried, trials.guessed = [named], False
        elif not (trials.guessed or error.is_overflow):
            trials.untried, trials.guessed = list(self._guesses(request, form)), True
        trials.untried = [other for other in trials.untried if other not in trials.refused]
        return bool(trials.untried)

    def _named_change(
        self, error: ApiError, request: Request, form: RequestAdaptations
    ) -> RequestAdaptations:
        name = _named_parameter(error, list(self.body(request, form)[1]))
        cap = self.cap(request, form)
        if _REFUSAL.search(" ".join([error.message, *error.codes])):
            # A cap that is too large is refused with its size. One of the wrong name is not.
            if name == "max_tokens" and str(cap) not in error.message:
                refused = form.refused | {name}
                return replace(form, refused=refused, cap_name="max_completion_tokens")
            if name and name in self._droppable:
                return replace(form, refused=form.refused | {name})
            if error.says(r"\bsystem\b|developer instruction") and _has_system(request):
                return replace(form, takes_system=False)
        too_large = error.status == 413 or error.is_overflow
        names_the_cap = re.search(r"max_\w*tokens", f"{name} {error.message}", re.IGNORECASE)
        if (too_large or names_the_cap) and cap > _MIN_CAP:
            return replace(form, lowered=(_length(request), cap // 2))
        return form

    def _guesses(self, request: Request, form: RequestAdaptations) -> Iterator[RequestAdaptations]:
        forms, length = [form], _length(request)
        sent, cap = self.body(request, form)[1], self.cap(request, form)
        if "temperature" in sent and sent["temperature"] not in self._temperatures:
            forms.append(replace(form, refused=form.refused | {"temperature"}))
        if _has_system(request) and form.takes_system and not self._system_passed:
            forms += [replace(other, takes_system=False) for other in forms]
        yield from forms[1:]
        while cap > max(min(self.largest_cap, self._largest_sum - length), 4 * _MIN_CAP):
            cap //= 2
            yield replace(form, lowered=(length, cap))


def may_store(spec: ModelSpec) -> bool:
    """Whether OpenAI or Azure serves the model, where a project may log every request."""
    if spec.provider != "openai":
        return spec.provider == "azure"
    host = urlsplit(spec.endpoint).hostname or "" if spec.endpoint else "api.openai.com"
    return host.endswith(_OPENAI_HOSTS) or bool(_OPENAI_NAME.match(spec.target))


def _has_system(request: Request) -> bool:
    return len(request.messages) > 1 and request.messages[0].role == "system"


def _length(request: Request) -> int:
    """Return the prompt's rough length in tokens."""
    return sum(len(message.content) for message in request.messages) // 4


def _named_parameter(error: ApiError, sent: list[str]) -> str | None:
    if error.param in sent:
        return error.param
    # Anthropic and Gemini name the parameter only in the message.
    words = re.findall(r"\w+", error.message.lower())
    return next((word for word in words if word in sent), None)
