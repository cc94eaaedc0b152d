"""Two ways to advance the replies in flight: all together, or one at a time as a fallback."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import GenerationConfig, PreTrainedModel

from medrel_checks.models.hf.generation import Generation
from medrel_checks.models.hf.loading import quiet
from medrel_checks.models.hf.packing import PackedRow, can_pack

# A pass this long already uses the processor fully; a longer one would only delay Ctrl-C.
_PASS_TOKENS = 384
# Every token pays for the whole row, masked or not, so further prompts wait once it is this long.
_ROW_TOKENS = 2048


class PackedDecoder:
    """A decoder whose every pass adds a token to each reply, and reads new prompts too."""

    def __init__(self, model: PreTrainedModel) -> None:
        self._row = PackedRow(model)
        self._running: dict[Generation, list[int]] = {}
        self._prompts: list[tuple[list[int], list[int]]] = []
        """The prompts still in the row: their tokens, and their sequences."""

    def advance(self, generations: Sequence[Generation]) -> None:
        running = {each: past for each, past in self._running.items() if not each.done}
        needed = set[int]().union(*running.values(), *(past for _, past in self._prompts[-1:]))
        if len(needed) < 0.75 * len(self._row.numbers):
            self._row.keep(needed)
            self._prompts = [prompt for prompt in self._prompts if needed.issuperset(prompt[1])]
        running = {each: self._row.add(past, each.tokens[-1:]) for each, past in running.items()}
        full = min(len(self._row.numbers) + _PASS_TOKENS, _ROW_TOKENS)
        for each in generations:
            if each not in running and (not running or len(self._row.numbers) < full):
                running[each] = self._begin(each.prompt)
        self._running = running
        if running:
            for each, logits in zip(running, self._row.read(), strict=True):
                each.extend(logits)

    def _begin(self, prompt: list[int]) -> list[int]:
        """Add what follows the longest opening that the prompt shares with one in the row."""
        # The last token is always read, since its logits are not kept.
        shared = (past[: _shared_length(prompt[:-1], other)] for other, past in self._prompts)
        opening = max(shared, key=len, default=[])
        sequence = self._row.add(opening, prompt[len(opening) :])
        self._prompts.append((prompt, sequence))
        return sequence


class PlainDecoder:
    """Writes the oldest reply with `generate`, which knows every architecture."""

    def __init__(self, model: PreTrainedModel) -> None:
        self._model: Any = model
        # A repository's penalties and beams must not apply on this path alone.
        shipped = self._model.generation_config
        self._model.generation_config = GenerationConfig(  # type: ignore[no-untyped-call]
            bos_token_id=shipped.bos_token_id, decoder_start_token_id=shipped.decoder_start_token_id
        )

    def advance(self, generations: Sequence[Generation]) -> None:
        if not generations:
            return
        generation = generations[0]

        def choose(_: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            forced = torch.full_like(scores, -torch.inf)
            forced[0, generation.extend(scores[0])] = 0
            return forced

        def stop(tokens: torch.Tensor, _: torch.Tensor, **__: Any) -> torch.Tensor:
            return torch.tensor([generation.done], device=tokens.device)

        prompt = torch.tensor([generation.prompt], device=self._model.device)
        self._model.generate(
            input_ids=prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=generation.most_tokens,
            logits_processor=[choose],
            stopping_criteria=[stop],
        )


def decoder_for(model: PreTrainedModel) -> PackedDecoder | PlainDecoder:
    with quiet():
        return PackedDecoder(model) if can_pack(model) else PlainDecoder(model)


def _shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    differing = (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
