"""A model behind any provider's API: what to send, and what the answer means."""

import asyncio
from pkgutil import resolve_name
from typing import Any

from medrel_checks.models import faults
from medrel_checks.models.dialect import Dialect
from medrel_checks.models.protocol import Reply, Request, TryAgain
from medrel_checks.models.providers import BUILT_IN
from medrel_checks.models.redaction import (
    hide,
    quote,
)
from medrel_checks.models.spec import ModelSpec
from medrel_checks.models.transports import Transport
from medrel_checks.models.wire import Complaint, Completion

OVERFLOW_NOTE = "Some prompts did not fit the model's context, and count as truncated replies."
CUT_NOTE = "The server's token counts suggest that it cut long prompts: raise its context size."


class HostedModel:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._transport: Transport = resolve_name(BUILT_IN[spec.provider].transport)(spec)
        self._shown, self._secrets = self._transport.shown, self._transport.secrets
        self._dialect = Dialect(spec)

    def most_output(self, request: Request) -> int:
        """The cap that the next attempt will carry, for the budget to reserve."""
        return self._dialect.cap(request)

    async def complete(self, request: Request) -> Reply:
        body, cap = self._dialect.body(request), self._dialect.cap(request)
        sent = self._dialect.parameters(request)
        completion = await self._send(body, sent)
        if isinstance(completion, Complaint):
            return self._unanswered(completion, request, body, sent)
        if completion.reasoned:
            self._dialect.leave_room()
        if completion.finish == "length" and self._dialect.cap(request) > cap:
            billed = (completion.input_tokens, completion.output_tokens)
            cause = "the model ran out of tokens while reasoning"
            raise TryAgain(cause, after=0, billed=billed if any(billed) else None)
        return Reply(
            text=hide(completion.text, self._secrets),
            finish=completion.finish,
            served_model=completion.model and hide(completion.model, self._secrets),
            input_tokens=completion.input_tokens,
            output_tokens=completion.output_tokens,
            sent=sent,
            notes=self._dialect.notes + ((CUT_NOTE,) if _was_cut(request, completion) else ()),
        )

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _send(self, body: dict[str, Any], sent: dict[str, Any]) -> Completion | Complaint:
        try:
            async with asyncio.timeout(self._spec.timeout):
                return await self._transport.send(body["messages"], sent)
        except TimeoutError:
            cause = f"{self._shown} gave no reply within the timeout of {self._spec.timeout:g} s"
            raise TryAgain(cause, billed=None) from None

    def _unanswered(
        self, complaint: Complaint, request: Request, body: dict[str, Any], sent: dict[str, Any]
    ) -> Reply:
        if faults.is_filtered(complaint):
            return Reply("", "filtered", sent=sent, notes=self._dialect.notes)
        said = quote(complaint.message, self._secrets)
        if self._dialect.adapt(complaint, body, request):
            raise TryAgain(f"the server refused a parameter ({said})", after=0)
        if faults.is_overflow(complaint):
            return Reply("", "length", sent=sent, notes=(*self._dialect.notes, OVERFLOW_NOTE))
        if complaint.status < 300 and not faults.is_out_of_quota(complaint):
            raise TryAgain(f"{self._shown} sent no chat completion ({said})", billed=None)
        raise faults.as_error(
            complaint,
            said=said,
            url=self._shown,
            model=self._spec.target,
            key_env=self._transport.key_env,
        )


def _was_cut(request: Request, completion: Completion) -> bool:
    """Ollama drops what exceeds its context, and only its count of prompt tokens shows it."""
    length = sum(len(message.content) for message in request.messages)
    counted = completion.input_tokens
    at_a_context_size = counted >= 2048 and counted.bit_count() == 1
    return counted > 0 and length > 4000 and length / counted > (4.5 if at_a_context_size else 7)
