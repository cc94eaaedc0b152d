"""A Hugging Face model in this process. One thread owns it and serves every request in flight."""

import asyncio
import atexit
import contextlib
import os
import queue
import threading
from concurrent.futures import Future, InvalidStateError
from copy import copy
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from medrel_checks.errors import CouldNotMeasure, MedrelError, UsageError
from medrel_checks.models.protocol import Reply, Request
from medrel_checks.models.spec import ModelSpec

if TYPE_CHECKING:
    from medrel_checks.models.hf.loading import Loaded

# Long enough for one layer of a pass to end, short enough that a download holds nobody up.
_PATIENCE_SECONDS = 3


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    device: str | None = None
    dtype: str | None = Field(None, pattern="^(auto|float32|bfloat16|float16)$")
    revision: str | None = None
    temperature: float = Field(0, ge=0)
    max_tokens: int | None = Field(None, gt=0)


class HuggingFaceModel:
    def __init__(self, spec: ModelSpec) -> None:
        self._repo = repo = spec.target
        self._parameters = _read_parameters(spec)
        self._inbox: queue.SimpleQueue[tuple[Request, Future[Reply]] | None] = queue.SimpleQueue()
        self._unanswered: set[Future[Reply]] = set()
        self._ended: MedrelError | None = None
        self._loaded: Loaded | None = None
        # A daemon, not an executor, because Python waits for an executor's download at exit.
        self._thread = threading.Thread(target=self._run, name=f"medrel {repo}", daemon=True)

    async def complete(self, request: Request) -> Reply:
        future: Future[Reply] = Future()
        # Listed before the check, so that an end at this very moment cannot miss it.
        self._unanswered.add(future)
        future.add_done_callback(self._unanswered.discard)
        if self._ended:
            self._end(self._ended)
        elif self._thread.ident is None:
            atexit.register(self._close)  # Python aborts if it exits while a thread is in torch.
            self._thread.start()
        self._inbox.put((request, future))
        return await asyncio.wrap_future(future)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._close)
        atexit.unregister(self._close)

    def _close(self) -> None:
        self._end(CouldNotMeasure(f"{self._repo} was closed before it replied."))
        if loaded := self._loaded:
            loaded.interrupt()
        if self._thread.is_alive():
            self._thread.join(_PATIENCE_SECONDS)

    def _end(self, error: MedrelError) -> None:
        self._ended = self._ended or error
        self._inbox.put(None)
        for future in self._unanswered.copy():
            with contextlib.suppress(InvalidStateError):
                future.set_exception(copy(error))

    def _run(self) -> None:
        # By default torch's idle threads spin for long, and on a busy machine starve the working
        # one. OpenMP reads this once, when torch is imported.
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")
        try:
            from medrel_checks.models.hf.loading import load

            chosen = self._parameters
            self._loaded = load(self._repo, chosen.device, chosen.dtype, chosen.revision)
            self._serve(self._loaded)
        except MedrelError as error:
            self._end(error)
        except Exception as error:
            self._end(self._explain(error))
        finally:
            self._loaded = None

    def _serve(self, loaded: "Loaded") -> None:
        from medrel_checks.models.hf.decoders import decoder_for
        from medrel_checks.models.hf.generation import Generation

        decoder = decoder_for(loaded.model)
        generations: dict[Future[Reply], Generation] = {}
        while not self._ended:
            while not (generations and self._inbox.empty()):
                if (arrival := self._inbox.get()) is None:
                    return
                request, future = arrival
                generations[future] = Generation(
                    loaded,
                    request,
                    temperature=self._parameters.temperature,
                    max_tokens=self._parameters.max_tokens,
                    future=future,
                )
            decoder.advance([each for each in generations.values() if not each.done])
            for future in [future for future, each in generations.items() if each.done]:
                with contextlib.suppress(InvalidStateError):
                    future.set_result(generations.pop(future).reply())

    def _explain(self, error: Exception) -> MedrelError:
        cause = str(error).strip().partition("\n")[0][:200]
        fix = " Lower --concurrency, or use a smaller model." if "memory" in cause.lower() else ""
        return CouldNotMeasure(f"{self._repo} failed: {type(error).__name__}: {cause}{fix}")


def _read_parameters(spec: ModelSpec) -> Parameters:
    try:
        return Parameters.model_validate(spec.parameters)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(
            f"Parameter {first['loc'][0]} of model {spec.name}: {first['msg']}. "
            f"A model in this process takes {', '.join(Parameters.model_fields)}."
        ) from None
