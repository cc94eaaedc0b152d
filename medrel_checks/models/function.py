"""A plain Python function as a model."""

import asyncio
import importlib
import inspect
import os
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial, reduce
from typing import Any, TypeGuard

from medrel_checks.errors import CouldNotMeasure, MedrelError, UsageError
from medrel_checks.models.parts import app_session, build_reply
from medrel_checks.models.protocol import Message, Model, Reply, Request, TryAgain
from medrel_checks.models.redaction import describe, parameter_secrets, quote
from medrel_checks.models.spec import ModelSpec

_NO_TEXT = "The function returned some dicts with no `text`, which is the key for the reply."


def is_model(obj: object) -> TypeGuard[Model | Callable[..., Any]]:
    return not isinstance(obj, type) and (isinstance(obj, Model) or callable(obj))


def as_model(obj: object, parameters: Mapping[str, Any] | None = None) -> Model:
    """Return a `Model` as it is, or wrap a function, which gets the `parameters` that it names."""
    if not is_model(obj):
        raise UsageError(
            "A model is a function from a prompt to a reply, or an object with "
            f"`async complete(request)`, but this is of type {type(obj).__name__}."
        )
    return obj if isinstance(obj, Model) else FunctionModel(obj, parameters or {})


def takes(model: object) -> tuple[str, ...]:
    """Return which of `session` and `tags` the model's function takes."""
    return model.takes if isinstance(model, FunctionModel) else ()


def import_named(name: str, shown: str) -> Any:
    """Import the object at `module:attribute`, with the working directory importable."""
    module, _, path = name.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        return reduce(getattr, path.split("."), importlib.import_module(module))
    except (Exception, SystemExit) as error:
        raise UsageError(
            f"Could not import {shown} ({describe(error)}). Check that "
            f"`from {module} import {path.partition('.')[0]}` works in this folder."
        ) from None


def import_model(spec: ModelSpec) -> Model:
    """Import the model at `py:module:function`."""
    found = import_named(spec.target, spec.model)
    if not is_model(found):
        raise UsageError(f"{spec.model} is not a function. Name one that takes a prompt.")
    if isinstance(found, Model):
        return found
    # Nothing else reads this model's parameters, so one that the function lacks is a mistake.
    return FunctionModel(found, spec.parameters, required=spec.parameters)


class FunctionModel:
    def __init__(
        self,
        function: Callable[..., Any],
        parameters: Mapping[str, Any],
        required: Iterable[str] = (),
    ) -> None:
        self._function = function
        self._parameters = parameters
        self._name = getattr(function, "__name__", type(function).__name__)
        try:
            signature = inspect.signature(function)
        except ValueError:  # Some built-in functions have none.
            signature = inspect.signature(lambda prompt: None)
        first, *rest = [*signature.parameters] or [""]
        self._wants_messages = first == "messages"
        self._keywords = {*rest, *required}
        offered = (name for name in ("session", "tags") if name in rest and name not in parameters)
        self.takes = tuple(name for name in offered if _should_fill(signature.parameters[name]))
        try:
            sent = self._arguments(Request((), max_tokens=1))
            signature.bind("", **sent, **dict.fromkeys(self.takes))
        except TypeError as error:
            raise UsageError(
                f"The function {self._name} cannot be called as a model ({error}). It must take "
                "the prompt first, then the parameters in its settings; others need defaults."
            ) from None

    def _arguments(self, request: Request) -> dict[str, Any]:
        offered = {"temperature": 0.0, "max_tokens": request.max_tokens, **self._parameters}
        if request.temperature is not None:
            offered["temperature"] = request.temperature
        return {name: value for name, value in offered.items() if name in self._keywords}

    async def complete(self, request: Request) -> Reply:
        sent, turns = self._arguments(request), request.messages
        case: dict[str, Any] = {"tags": dict(request.tags)} if "tags" in self.takes else {}
        if "session" in self.takes:
            case["session"], turns = app_session(request, self._name), turns[-1:]
        whole = [message._asdict() for message in request.messages]
        prompt = whole if self._wants_messages else _as_text(turns)
        call = partial(self._function, prompt, **sent, **case)
        try:
            is_async = inspect.iscoroutinefunction(self._function)
            result = call() if is_async else await _in_thread(call)
            if inspect.isawaitable(result):
                result = await result
        except (TryAgain, MedrelError):
            raise
        except (Exception, SystemExit) as error:
            detail = describe(error, parameter_secrets(self._parameters))
            cause = f"the function {self._name} raised {detail}"
            raise TryAgain(cause, brief=True) from None
        try:
            reply = _as_reply(result)
        except (TypeError, ValueError) as error:
            shown = quote(repr(result), parameter_secrets(self._parameters))
            raise CouldNotMeasure(
                f"The function {self._name} returned {type(result).__name__} ({shown}): {error}. "
                "Make it return the reply's text, a dict with `text`, or a Reply."
            ) from None
        return replace(reply, sent={**sent, **reply.sent})


def _should_fill(parameter: inspect.Parameter) -> bool:
    """Whether we should fill the parameter. Its default may show it is, say, an HTTP session."""
    default = parameter.default
    return default is parameter.empty or isinstance(default, str | None) or default in ((), {})


def _as_reply(result: object) -> Reply:
    if isinstance(result, str):
        return Reply(str(result))
    if isinstance(result, Reply):
        parts = build_reply("", result.fields, result.tool_calls, result.sources)
        return replace(
            result, fields=parts.fields, tool_calls=parts.tool_calls, sources=parts.sources
        )
    if not isinstance(result, Mapping):
        raise TypeError("that is no reply")
    fields = dict(result)
    text, calls, sources = (fields.pop(key, None) for key in ("text", "tool_calls", "sources"))
    notes = () if "text" in result or calls else (_NO_TEXT,)
    return replace(build_reply(text, fields, calls, sources), notes=notes)


def _as_text(messages: Sequence[Message]) -> str:
    """Join the messages into one prompt, which says who spoke if there are several turns."""
    if all(message.role != "assistant" for message in messages):
        return "\n\n".join(message.content for message in messages)
    turns = (f"{message.role.title()}: {message.content}" for message in messages)
    return "\n\n".join([*turns, "Assistant:"])


def _in_thread(call: Callable[[], Any]) -> asyncio.Future[Any]:
    """Run the call in a daemon thread, since an executor's would outlast Ctrl-C if it hangs."""
    outcome: Future[Any] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(call())
            except StopIteration as error:  # An asyncio future cannot carry this one.
                outcome.set_exception(RuntimeError(repr(error)))
            except BaseException as error:
                outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(outcome)
