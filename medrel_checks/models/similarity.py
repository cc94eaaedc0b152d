"""A learned measure of how alike two texts are: the cosine of their mean token embeddings."""

import asyncio
import threading
from functools import cache
from typing import Any

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models.redaction import describe

_MOST_TOKENS = 512
_ONE_AT_A_TIME = threading.Lock()


async def similarity(repo: str, first: str, second: str) -> float:
    return await asyncio.to_thread(_cosine, repo, first, second) if first and second else 0.0


def _cosine(repo: str, *texts: str) -> float:
    import torch

    with _ONE_AT_A_TIME, torch.inference_mode():
        tokenizer, model = _load(repo)
        longest = min(tokenizer.model_max_length, _MOST_TOKENS)
        vectors = []
        for text in texts:
            encodable = text.encode(errors="replace").decode()
            tokens = tokenizer(encodable, truncation=True, max_length=longest, return_tensors="pt")
            vectors.append(model(**tokens).last_hidden_state[0].mean(dim=0))
        return float(torch.cosine_similarity(vectors[0], vectors[1], dim=0))


@cache
def _load(repo: str) -> tuple[Any, Any]:
    import transformers

    from medrel_checks.models.hf.loading import quiet

    try:
        with quiet():
            return (
                transformers.AutoTokenizer.from_pretrained(repo, trust_remote_code=False),
                transformers.AutoModel.from_pretrained(repo, trust_remote_code=False).eval(),
            )
    except (OSError, ValueError) as error:
        raise CouldNotMeasure(
            f"Cannot load the similarity model {repo!r}: {describe(error)}."
        ) from error
