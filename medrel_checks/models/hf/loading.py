"""Load a model and its tokenizer, quietly."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from logging import ERROR
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from huggingface_hub.utils import logging as hub_logging
from transformers.utils import logging

from medrel_checks.errors import CouldNotMeasure

# Loading changes global state in transformers and torch, so two models must take turns.
_LOADING = threading.Lock()


@dataclass(frozen=True)
class Loaded:
    name: str
    model: transformers.PreTrainedModel
    tokenizer: transformers.PreTrainedTokenizerBase
    context: int
    end_tokens: frozenset[int]
    placement: dict[str, Any]
    """The device and number type, which can change a reply and so belong in the report."""

    def interrupt(self) -> None:
        """From another thread, end the pass under way: a large model's can take a minute."""

        def refuse(*_: Any) -> None:
            raise InterruptedError

        for module in self.model.modules():
            module.register_forward_pre_hook(refuse)


def load(repo: str, device: str | None, dtype: str | None, revision: str | None) -> Loaded:
    device = device or _best_device()
    dtype = dtype or ("float32" if device == "cpu" else "auto")
    with quiet():
        _share_cores()
        tokenizer, model = _read(repo, dtype, revision)
        model.to(device)
        ends = model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id]
    commit = _commit(repo, revision)
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None)
    return Loaded(
        name=f"{repo}@{commit[:12]}" if commit else repo,
        model=model,
        tokenizer=tokenizer,
        context=positions or int(tokenizer.model_max_length),
        end_tokens=frozenset(end for end in ends if end is not None),
        placement={"device": device, "dtype": str(model.dtype).removeprefix("torch.")},
    )


def _read(repo: str, dtype: str, revision: str | None) -> tuple[Any, Any]:
    source = str(Path(repo).expanduser()) if repo.startswith("~") else repo
    is_path = source.startswith(".") or Path(source).is_absolute() or Path(source).is_dir()
    if is_path and not Path(source, "config.json").is_file():
        raise CouldNotMeasure(
            f"There is no model in {repo}. Give a folder with config.json, weights and a tokenizer."
        )
    options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
    try:
        config = transformers.AutoConfig.from_pretrained(source, **options)
    except OSError as error:
        raise CouldNotMeasure(
            f"Could not get the model {repo}{f' at {revision}' if revision else ''}. "
            "Check the name and the network; a private or gated model needs HF_TOKEN."
        ) from error
    except ValueError as error:
        raise CouldNotMeasure(
            f"transformers {transformers.__version__} does not know the architecture of {repo}, "
            "and a repository's own code is never run. Upgrade it, or serve the model "
            "and use --endpoint."
        ) from error
    kind: Any = (
        transformers.AutoModelForSeq2SeqLM
        if config.is_encoder_decoder
        else transformers.AutoModelForCausalLM
    )
    model, report = kind.from_pretrained(source, dtype=dtype, output_loading_info=True, **options)
    if missing := report["missing_keys"]:
        # transformers would fill them at random, and the run would measure noise.
        raise CouldNotMeasure(
            f"{repo} has no weights for {min(missing)}. Give a model that generates text."
        )
    return transformers.AutoTokenizer.from_pretrained(source, **options), model


def _commit(repo: str, revision: str | None) -> str | None:
    """The commit that was loaded, which names the cache's folder; a model folder has none."""
    if Path(repo).expanduser().is_dir():
        return None
    cached = try_to_load_from_cache(repo, "config.json", revision=revision)
    return Path(cached).parent.name if isinstance(cached, str) else None


@functools.cache
def _share_cores() -> None:
    """Each xdist worker has its own model, and torch's threads crawl once they outnumber cores."""
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    if workers > 1 and "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(max(1, torch.get_num_threads() // workers))


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Silence the libraries, for one thread at a time."""
    with _LOADING, contextlib.ExitStack() as restore:
        for library in (logging, hub_logging):
            restore.callback(library.set_verbosity, library.get_verbosity())
            library.set_verbosity(ERROR)
        if logging.is_progress_bar_enabled():
            restore.callback(logging.enable_progress_bar)
            logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        yield
