"""A model behind any provider's API: what to send, and what the answer means."""

from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from medrel_checks.models.context import PromptCounts
from medrel_checks.models.dialect import Dialect, RequestAdaptations
from medrel_checks.models.faults import ApiError
from medrel_checks.models.parts import fields_in, without_secrets
from medrel_checks.models.protocol import Reply, Request, TryAgain
from medrel_checks.models.redaction import parameter_secrets, quote
from medrel_checks.models.spec import ModelSpec
from medrel_checks.models.transports import Transport

OVERFLOW_NOTE = "Some prompts did not fit the model's context, and count as truncated replies."
OVER_CAP_NOTE = "The server wrote more than the cap on a reply, so --max-cost may not hold."
CUT_NOTE = (
    "The server's token counts show that it cut long prompts, so their replies are unusable. "
    "Raise its context size: for Ollama, OLLAMA_CONTEXT_LENGTH."
)


class HostedModel:
    def __init__(self, spec: ModelSpec, transport: Transport) -> None:
        self._spec = spec
        self._transport = transport
        self._secrets = transport.secrets
        self._secrets += parameter_secrets(spec.parameters)
        self._dialect = Dialect(spec)
        self._counts = PromptCounts()
        self._names: list[str] | None = None

    @property
    def surcharge(self) -> float:
        return self._transport.surcharge

    def most_output(self, request: Request) -> int:
        """The cap that the next attempt will carry, for the budget to reserve."""
        return self._dialect.cap(request, self._dialect.form(request))

    async def complete(self, request: Request) -> Reply:
        form = self._dialect.form(request)
        messages, sent = self._dialect.body(request, form)
        async with self._transport.http.timeout(self._spec.timeout):
            reply = await self._transport.send(messages, sent)
        if isinstance(reply, ApiError):
            return await self._unanswered(reply, request, form, sent)
        self._dialect.passed(request, form, sent)
        if self._counts.shows_a_cut(request.messages, reply.input_tokens):
            reply = replace(reply, finish="unfinished", notes=(CUT_NOTE, *reply.notes))
        notes = (*self._transport.notes, *form.notes, *reply.notes)
        if reply.output_tokens > 1.1 * sent[form.cap_name] + 16:
            notes += (OVER_CAP_NOTE,)
        fields = fields_in(reply.text) if "response_format" in sent else {}
        return without_secrets(replace(reply, sent=sent, notes=notes, fields=fields), self._secrets)

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _unanswered(
        self, error: ApiError, request: Request, form: RequestAdaptations, sent: dict[str, Any]
    ) -> Reply:
        notes = (*self._transport.notes, *self._dialect.adaptations.notes)
        if error.is_filtered:
            return Reply("", "filtered", sent=sent, notes=notes)
        if error.is_spent_cap:
            self._dialect.passed(request, form, sent)
            return Reply("", "length", output_tokens=sent[form.cap_name], sent=sent)
        said, url = quote(error.message, self._secrets), self._transport.http.shown
        if not error.is_out_of_quota and self._dialect.adapt(error, request, form):
            raise TryAgain(f"the server refused a parameter ({said})", after=0)
        if error.is_overflow:
            return Reply("", "length", sent=sent, notes=(*notes, OVERFLOW_NOTE))
        if error.status < 300 and not error.is_out_of_quota:
            raise TryAgain(f"{url} sent no chat completion ({said})", billed=None)
        misnamed = error.status in (400, 404, 422) and not self._dialect.largest_cap
        raise error.fault(
            f"{url} answered {error.status}" + (f" ({said})" if said else ""),
            model=self._spec.target,
            key_env=self._transport.key_env,
            hint=await self._nearest_names() if misnamed else "",
        )

    async def _nearest_names(self) -> str:
        if self._names is None:
            self._names = await self._transport.model_names()
        if not self._names or self._spec.target in self._names:
            return ""
        nearest = ", ".join(get_close_matches(self._spec.target, self._names, 5, cutoff=0))
        return f". The nearest names that the server lists: {quote(nearest, self._secrets)}"
