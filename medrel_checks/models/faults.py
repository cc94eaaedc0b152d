"""Classifying a server's error: an outcome for this question, a transient fault, or a stop."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz

from medrel_checks.models.protocol import Rejected, TryAgain
from medrel_checks.models.wire import JsonDict, as_dict, as_dicts, as_text, parse_json

_MESSAGE_KEYS = ("error", "message", "Message", "detail", "msg")
_WRAPPERS = (
    *("error", "errors", "message", "detail", "details"),
    *("innererror", "inner_error", "provider_specific_fields"),
)
_FILTER_CODES = {
    "bio_policy",
    "content_filter",
    "content_policy_violation",
    "invalid_prompt",
    "ResponsibleAIPolicyViolation",
}
_OVERFLOW = (
    r"maximum (context|model) length|context (size|window|length)|(prompt|input) is too long"
    r"|input token count"
)
_QUOTA_CODES = ("insufficient_quota", "_limit_exceeded", "_exhausted", "_limit_reached")
"""How codes end, in lower case only: Gemini's RESOURCE_EXHAUSTED is a plain rate limit."""


@dataclass(frozen=True)
class ApiError:
    """A response that holds no reply."""

    status: int
    message: str
    codes: frozenset[str]
    """Its `type`, `code` and `status`, which providers use interchangeably."""
    param: str | None
    after: float | None

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.message, re.IGNORECASE))

    @property
    def is_bad_request(self) -> bool:
        return self.status in (400, 413, 422)

    @property
    def is_filtered(self) -> bool:
        return bool(self.codes & _FILTER_CODES) or self.says("blocked by content filter")

    @property
    def is_overflow(self) -> bool:
        coded = self.codes & {"context_length_exceeded", "exceed_context_size_error"}
        return bool(coded) or (self.is_bad_request and self.says(_OVERFLOW))

    @property
    def is_spent_cap(self) -> bool:
        """Whether reasoning used up the cap, which OpenAI may report as an error."""
        spent = self.says(r"limit was reached|(higher|increase) \W?max_\w*tokens")
        return self.status == 400 and spent

    @property
    def is_out_of_quota(self) -> bool:
        return (
            any(code.endswith(_QUOTA_CODES) and "rate" not in code for code in self.codes)
            or self.status == 402
            or (self.status == 403 and self.says("quota"))
            or self.says("credit balance|insufficient (credit|balance|funds)")
        )

    @property
    def is_wrong_route(self) -> bool:
        """Whether the server lacks this address, at least for this model."""
        codes = {"OperationNotSupported", "model_not_found", "unsupported_api_for_model"}
        elsewhere = self.says(r"/responses\b|responses (api|endpoint)|api[ -]version")
        if self.status == 400:
            return bool(self.codes & codes) or elsewhere
        return self.status in (404, 405, 501)

    def fault(self, cause: str, *, model: str, key_env: str, hint: str) -> TryAgain | Rejected:
        """Return the exception to raise to the engine. `cause` is already redacted."""
        status = self.status
        if self.is_out_of_quota:
            fix = "The account's quota is spent: add credit or raise its limit"
        elif status >= 500 or status in (408, 409, 425, 429, 498):
            return TryAgain(cause, after=self.after, throttled=status in (429, 498, 503, 529))
        elif status in (401, 403) or self.says("api[ _-]?key"):
            fix = f"Check the key in {key_env}, and that it may use {model!r}"
        elif status in (404, 405) or "model_not_found" in self.codes:
            fix = f"Check the model's name, {model!r}, and the endpoint, which mostly ends in /v1"
        elif status < 400:
            fix = "Redirects are not followed: give the final address as the endpoint"
        else:
            fix = f"Check the name and the parameters of model {model!r}"
        # A blocked question may get a 403 or any 400, but hardly these.
        general = status < 400 or status in (401, 404, 405) or self.is_out_of_quota
        return Rejected(cause, fix + hint, general=general)


def read_error(status: int, headers: Mapping[str, str], content: bytes) -> ApiError:
    errors = _errors(parse_json(content))
    texts = (as_text(error.get(key)) for error in errors for key in _MESSAGE_KEYS)
    codes = (error.get(key) for error in errors for key in ("type", "code", "status"))
    after = retry_after(headers)
    return ApiError(
        status=status,
        message=": ".join(dict.fromkeys(filter(None, texts))) or content.decode(errors="replace"),
        codes=frozenset(code for code in codes if isinstance(code, str)),
        param=next(filter(None, map(_parameter, errors)), None),
        after=_retry_delay(errors) if after is None else after,
    )


def _errors(body: object, depth: int = 6) -> list[JsonDict]:
    """Return the error and those inside it, outermost first, as each gateway wraps the last."""
    found = []
    for error in as_dicts(body)[:8] if depth else []:
        found.append(error)
        inner = [error.get(key) for key in _WRAPPERS]
        raw = as_dict(error.get("metadata")).get("raw")  # OpenRouter keeps it as text.
        if isinstance(raw, str):
            inner.append(parse_json(raw.encode(errors="replace")) or {"message": raw})
        found += [deeper for value in inner for deeper in _errors(value, depth - 1)]
    return found


def _parameter(error: JsonDict) -> str:
    place = error.get("loc")  # Servers built on FastAPI give ["body", "seed"].
    return as_text(error.get("param")) or (as_text(place[1:2]) if isinstance(place, list) else "")


def _retry_delay(errors: list[JsonDict]) -> float | None:
    """Return the wait that Gemini gives in the body, as in `"retryDelay": "37s"`."""
    delays = (re.fullmatch(r"(\d+\.?\d*)s", as_text(error.get("retryDelay"))) for error in errors)
    return next((float(delay[1]) for delay in delays if delay), None)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the wait that the server asks for, in seconds."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(ValueError):
            if not math.isnan(wait := float(headers.get(name, ""))):
                return max(0.0, wait * unit)
    with suppress(ValueError, OverflowError):
        if until := parsedate_tz(headers.get("retry-after", "")):
            # The server's own date, where it gives one, makes the wait independent of this clock.
            now = parsedate_tz(headers.get("date", ""))
            return max(0.0, mktime_tz(until) - (mktime_tz(now) if now else time.time()))
    return None
