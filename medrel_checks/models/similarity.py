"""Learned measures of how alike two texts are, by an encoder or by a model that scores pairs."""

import asyncio
import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models.redaction import describe

_MAX_TOKENS = 512
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class _Checkpoint:
    tokenizer: Any
    model: Any
    scores_pairs: bool

    def run(self, *texts: str) -> tuple[Any, Any]:
        """Return the model's output, and a mask of the tokens that are not special."""
        positions = getattr(self.model.config, "max_position_embeddings", _MAX_TOKENS)
        # In lists, since a tokenizer takes a bare empty second text for no pair at all.
        tokens = self.tokenizer(
            *([text.encode(errors="replace").decode()] for text in texts),
            truncation=True,
            max_length=min(self.tokenizer.model_max_length, positions, _MAX_TOKENS),
            return_special_tokens_mask=True,
            return_tensors="pt",
        )
        own = tokens.pop("special_tokens_mask")[0] == 0
        return self.model(**tokens), own


async def similarity(
    repo: str, reference: str, candidate: str, bertscore: bool = False
) -> float | None:
    """Return an encoder's cosine or BERTScore, or a pair scorer's score, which has no BERTScore."""
    return await asyncio.to_thread(_measure, repo, reference, candidate, bertscore)


def _measure(repo: str, reference: str, candidate: str, bertscore: bool) -> float | None:
    import torch

    with _ONE_AT_A_TIME, torch.inference_mode():
        checkpoint = _load(repo)
        if checkpoint.scores_pairs:
            # An empty text is scored too: on such a scale, 0 may be a good mark.
            return None if bertscore else float(checkpoint.run(reference, candidate)[0].logits)
        if not (reference and candidate):
            return 0.0
        outputs, own = zip(checkpoint.run(reference), checkpoint.run(candidate), strict=True)
        first, second = (output.last_hidden_state[0] for output in outputs)
        if not bertscore:
            return float(torch.cosine_similarity(first.mean(dim=0), second.mean(dim=0), dim=0))
        cosines = torch.nn.functional.normalize(first) @ torch.nn.functional.normalize(second).T
        return _greedy_f1(cosines, *own)


def _greedy_f1(cosines: Any, in_reference: Any, in_candidate: Any) -> float:
    """Match each token to its nearest in the other text, and give F1 without special tokens."""
    if not (in_reference.any() and in_candidate.any()):
        return 0.0
    recall = float(cosines.amax(dim=1)[in_reference].mean())
    precision = float(cosines.amax(dim=0)[in_candidate].mean())
    return 2 * precision * recall / (precision + recall) if min(precision, recall) > 0 else 0.0


@cache
def _load(repo: str) -> _Checkpoint:
    from medrel_checks.models.hf.loading import quiet

    try:
        with quiet():
            return _read(repo)
    except (OSError, ValueError) as error:
        raise CouldNotMeasure(
            f"Cannot load the similarity model {repo!r}: {describe(error).rstrip('.')}."
        ) from error


def _read(repo: str) -> _Checkpoint:
    import transformers

    written = transformers.PreTrainedConfig.get_config_dict(repo)[0]
    classes = written.get("architectures") or []
    # With a known model type, transformers would quietly put its own class in the other's place.
    own_code = "auto_map" in written and not all(hasattr(transformers, name) for name in classes)
    if own_code or written.get("model_type", "bert") not in transformers.CONFIG_MAPPING:
        raise CouldNotMeasure(
            f"The similarity model {repo!r} needs code that transformers "
            f"{transformers.__version__} lacks, and a repository's own code is never run. "
            "Choose a checkpoint of a standard class, such as BertForSequenceClassification."
        )
    config = transformers.AutoConfig.from_pretrained(repo, trust_remote_code=False)
    scores_pairs = any(name.endswith("ForSequenceClassification") for name in classes)
    if scores_pairs and config.num_labels != 1:
        raise CouldNotMeasure(
            f"The similarity model {repo!r} sorts texts into {config.num_labels} classes. "
            "Choose an encoder, or a model that gives a pair of texts one score."
        )
    kind: Any = (
        transformers.AutoModelForSequenceClassification if scores_pairs else transformers.AutoModel
    )
    model, report = kind.from_pretrained(
        repo, dtype="float32", trust_remote_code=False, output_loading_info=True
    )
    # They would be filled at random. An encoder's pooler is never read.
    if missing := [key for key in report["missing_keys"] if scores_pairs or "pooler" not in key]:
        raise CouldNotMeasure(f"The similarity model {repo!r} has no weights for {min(missing)}.")
    tokenizer = transformers.AutoTokenizer.from_pretrained(repo, trust_remote_code=False)
    return _Checkpoint(tokenizer, model.eval(), scores_pairs)
