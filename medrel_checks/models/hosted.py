"""A model behind any provider's API: what to send, and what the answer means."""

from abc import ABC, abstractmethod
from dataclasses import replace
from difflib import get_close_matches

from medrel_checks.models.adaptation import RequestAdaptations, RequestAdapter
from medrel_checks.models.context import PromptCounts
from medrel_checks.models.faults import ApiError
from medrel_checks.models.headers import read_headers
from medrel_checks.models.http import CONNECT_SECONDS, Http
from medrel_checks.models.parts import fields_in, without_secrets
from medrel_checks.models.protocol import Reply, Request, TryAgain
from medrel_checks.models.redaction import parameter_secrets, quote
from medrel_checks.models.spec import ModelSpec
from medrel_checks.models.wire import JsonDict

OVERFLOW_NOTE = "Some prompts did not fit the model's context, and count as truncated replies."
OVER_CAP_NOTE = "The server wrote more than the cap on a reply, so --max-cost may not hold."
CUT_NOTE = (
    "The server's token counts show that it cut long prompts, so their replies are unusable. "
    "Raise its context size: for Ollama, OLLAMA_CONTEXT_LENGTH."
)


class HostedModel(ABC):
    """A provider's model. A subclass speaks one API, and neither retries nor judges a reply."""

    http: Http
    key_env: str
    """Where the credentials come from, for messages."""
    notes: tuple[str, ...] = ()
    """What the report should say of the server."""
    surcharge = 1.0
    """The multiple of its price that the server has been seen to charge."""

    def __init__(self, spec: ModelSpec, url: str, key: str) -> None:
        self.spec = spec
        self.headers, in_headers = read_headers(spec, url)
        self.secrets = [key, *in_headers, *parameter_secrets(spec.parameters)]
        self._adapter = RequestAdapter(spec)
        self._counts = PromptCounts()
        self._names: list[str] | None = None

    @abstractmethod
    async def send(self, messages: list[JsonDict], parameters: JsonDict) -> Reply | ApiError:
        """Send one request, given as for chat completions. A failed connection is `TryAgain`."""

    @abstractmethod
    async def list_models(self) -> list[str]:
        """Fetch the names of the server's models. It may raise anything."""

    def max_output_tokens(self, request: Request) -> int:
        """Return the cap that the next attempt will carry, for the budget to reserve."""
        return self._adapter.cap(request, self._adapter.form(request))

    async def complete(self, request: Request) -> Reply:
        form = self._adapter.form(request)
        messages, sent = self._adapter.body(request, form)
        async with self.http.timeout(self.spec.timeout):
            reply = await self.send(messages, sent)
        if isinstance(reply, ApiError):
            return await self._handle_error(reply, request, form, sent)
        self._adapter.record_success(request, form, sent)
        if self._counts.was_truncated(request.messages, reply.input_tokens):
            reply = replace(reply, finish="unfinished", notes=(CUT_NOTE, *reply.notes))
        notes = (*self.notes, *form.notes, *reply.notes)
        if reply.output_tokens > 1.1 * sent[form.cap_name] + 16:
            notes += (OVER_CAP_NOTE,)
        fields = fields_in(reply.text) if "response_format" in sent else {}
        return without_secrets(replace(reply, sent=sent, notes=notes, fields=fields), self.secrets)

    async def aclose(self) -> None:
        await self.http.aclose()

    async def _handle_error(
        self, error: ApiError, request: Request, form: RequestAdaptations, sent: JsonDict
    ) -> Reply:
        notes = (*self.notes, *self._adapter.adaptations.notes)
        if error.is_filtered:
            return Reply("", "filtered", sent=sent, notes=notes)
        if error.is_spent_cap:
            self._adapter.record_success(request, form, sent)
            return Reply("", "length", output_tokens=sent[form.cap_name], sent=sent)
        message, url = quote(error.message, self.secrets), self.http.shown
        if not error.is_out_of_quota and self._adapter.adapt(error, request, form):
            raise TryAgain(f"the server refused a parameter ({message})", after=0)
        if error.is_overflow:
            return Reply("", "length", sent=sent, notes=(*notes, OVERFLOW_NOTE))
        if error.status < 300 and not error.is_out_of_quota:
            raise TryAgain(f"{url} sent no chat completion ({message})", billed=None)
        misnamed = error.status in (400, 404, 422) and not self._adapter.largest_cap
        raise error.fault(
            f"{url} answered {error.status}" + (f" ({message})" if message else ""),
            model=self.spec.target,
            key_env=self.key_env,
            hint=await self._nearest_names() if misnamed else "",
        )

    async def model_names(self) -> list[str]:
        try:
            async with self.http.timeout(CONNECT_SECONDS):
                return [name for name in await self.list_models() if isinstance(name, str)]
        except Exception:  # They only add a hint to another error.
            return []

    async def _nearest_names(self) -> str:
        if self._names is None:
            self._names = await self.model_names()
        if not self._names or self.spec.target in self._names:
            return ""
        nearest = ", ".join(get_close_matches(self.spec.target, self._names, 5, cutoff=0))
        return f". The nearest names that the server lists: {quote(nearest, self.secrets)}"
