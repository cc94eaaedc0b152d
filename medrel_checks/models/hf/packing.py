"""Many sequences in one row of tokens, with no padding: a mask shows each token its own past."""

import inspect
from collections.abc import Collection, Sequence
from typing import Any

import torch
from transformers import DynamicCache, DynamicLayer, PreTrainedModel


class PackedRow:
    """A row of numbered tokens, in which a sequence is the list of its tokens' numbers.

    So sequences with the same opening share its keys and values.
    """

    def __init__(self, model: PreTrainedModel) -> None:
        self._model = model
        self._cache: Any = DynamicCache()
        # The argument's name depends on the version of transformers.
        renamed = "cache" in inspect.signature(model.forward).parameters
        self._cache_argument = "cache" if renamed else "past_key_values"
        self._added = 0
        self._unread: list[tuple[list[int], Sequence[int]]] = []
        self.numbers: list[int] = []

    def add(self, past: list[int], tokens: Sequence[int]) -> list[int]:
        """Continue the sequence `past`, which may itself be unread, and return the longer one."""
        new = range(self._added, self._added + len(tokens))
        self._added = new.stop
        self.numbers += new
        self._unread.append((sequence := [*past, *new], tokens))
        return sequence

    @torch.inference_mode()
    def read(self) -> torch.Tensor:
        """One forward pass. Returns the next token's logits for each `add` since the last."""
        unread, self._unread = self._unread, []
        row, masks, positions = torch.tensor(self.numbers), [], list[int]()
        for sequence, tokens in unread:
            own = torch.tensor(sequence)
            masks.append(torch.isin(row, own) & (row <= own[-len(tokens) :, None]))
            positions += range(len(sequence) - len(tokens), len(sequence))
        model, device = self._model, self._model.device
        mask = torch.where(torch.cat(masks), 0, -torch.inf).to(device, model.dtype)
        logits: torch.Tensor = model(
            input_ids=torch.tensor([[t for _, tokens in unread for t in tokens]], device=device),
            position_ids=torch.tensor([positions], device=device),
            attention_mask=mask[None, None],
            logits_to_keep=torch.tensor([len(t) for _, t in unread], device=device).cumsum(0) - 1,
            **{self._cache_argument: self._cache},
        ).logits
        return logits[0].cpu()

    @torch.inference_mode()
    def keep(self, numbers: Collection[int]) -> None:
        """Drop all tokens but these from the cache."""
        places = [place for place, number in enumerate(self.numbers) if number in numbers]
        self.numbers = [self.numbers[place] for place in places]
        for layer in self._cache.layers:
            layer.keys, layer.values = layer.keys[:, :, places], layer.values[:, :, places]


@torch.inference_mode()
def can_pack(model: PreTrainedModel) -> bool:
    """Whether a packed row reproduces the model's own logits."""
    config = model.config
    try:
        # A short probe cannot show windows, nor positions that stretch with length.
        rope = getattr(config, "rope_parameters", None) or {}
        if (
            config.is_encoder_decoder
            or not model.is_backend_compatible()  # type: ignore[no-untyped-call]
            or rope.get("rope_type") in ("dynamic", "longrope")
            or any(type(layer) is not DynamicLayer for layer in DynamicCache(config=config).layers)
        ):
            return False
        probes = torch.tensor([[5, 9, 7, 8, 6], [5, 9, 4, 3, 6]], device=model.device)
        expected = model(input_ids=probes).logits[:, -1].float().cpu()
        row = PackedRow(model)
        row.add([], [3, 4])
        first = row.add([], [5, 9, 7, 8])
        second = row.add(first[:2], [4, 3])
        row.read()
        row.keep({*first, *second})
        row.add(first, [6])
        row.add(second, [6])
        tolerance = 1e-3 if model.dtype == torch.float32 else 5e-2
        return bool((row.read().float() - expected).norm() <= tolerance * expected.norm())
    except Exception:
        # An architecture can refuse in any way it likes, and plain generation still serves it.
        return False
