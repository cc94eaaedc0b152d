"""Generating one reply: its prompt, the choice of each token, and when to stop."""

import hashlib
import json
import re
from collections.abc import Sequence
from concurrent.futures import Future
from datetime import date
from functools import lru_cache

import torch
from jinja2 import TemplateError
from transformers import PreTrainedTokenizerBase

from medrel_checks.models.hf.loading import Loaded
from medrel_checks.models.protocol import Finish, Message, Reply, Request

BRIEF_TOKENS = 14
REASONING_TOKENS = 4096
TODAY = date(2026, 1, 1)
"""For chat templates that write the date, which would make each night's prompt another."""
_DATE_CALL = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_THINK, _END_THINK = "<think>", "</think>"
_LABEL = re.compile(r"\s*[A-Z][.)]")
_MARKS_REASONING = re.compile(r"think|thought|reasoning|channel|unused9[45]", re.IGNORECASE)


class Generation:
    def __init__(
        self,
        loaded: Loaded,
        request: Request,
        *,
        temperature: float,
        max_tokens: int | None,
        future: Future[Reply],
    ) -> None:
        self._loaded = loaded
        self._future = future
        self._brief = request.brief
        self._asked = request.messages[-1].content
        self._temperature = temperature if request.temperature is None else request.temperature
        self._max_tokens = max_tokens or request.max_tokens
        seed = hashlib.sha256(repr((request.messages, request.replicate)).encode()).digest()
        self._random = torch.Generator().manual_seed(int.from_bytes(seed[:4]))

        tokenizer = loaded.tokenizer
        text = self._asked if request.bare else render(tokenizer, request.messages)
        # A chat template writes its own special tokens.
        self.prompt: list[int] = tokenizer.encode(
            text, add_special_tokens=request.bare or not tokenizer.chat_template, verbose=False
        )
        self.tokens: list[int] = []
        # Some templates open the reasoning block themselves.
        self._opening = _THINK if text.rstrip().endswith(_THINK) else ""
        self._text = ""
        self._reasoning = self._lead_in = 0
        self._room = loaded.context - len(self.prompt)
        self._finish: Finish | None = None if self._room > 0 else "length"

    @property
    def done(self) -> bool:
        """Whether the reply is finished, or no longer wanted."""
        return self._finish is not None or self._future.done()

    @property
    def most_tokens(self) -> int:
        return min(self._room, self._max_tokens + REASONING_TOKENS)

    def extend(self, logits: torch.Tensor) -> int:
        """Choose the next token, and return it."""
        if self._temperature == 0:
            token = int(logits.argmax())
        else:
            weights = torch.softmax(logits.cpu().double() / self._temperature, dim=-1)
            token = int(torch.multinomial(weights, 1, generator=self._random))
        self.tokens.append(token)
        if token in self._loaded.end_tokens:
            self._finish = "stop"
        else:
            written = decode(self._loaded.tokenizer, self.tokens)
            self._text = f"{self._opening}{written}"
            self._finish = self._reason_to_stop()
        return token

    def _reason_to_stop(self) -> Finish | None:
        count = len(self.tokens)
        visible = self._text.rpartition(_END_THINK)[2]
        if visible.lstrip().startswith(_THINK) or self._text.endswith(_END_THINK):
            self._reasoning = self._lead_in = count
        elif self._brief:
            statement = without_lead_in(visible)
            if not statement:
                self._lead_in = count
            elif "\n" in statement or states_a_label(statement, self._asked):
                return "stop"
            elif count - self._lead_in >= BRIEF_TOKENS:
                return "length"
        if count >= self.most_tokens or count - self._reasoning >= self._max_tokens:
            return "length"
        return None

    def reply(self) -> Reply:
        too_long = f"A prompt did not fit the context of {self._loaded.context:,} tokens."
        return Reply(
            text=self._text.strip(),
            finish=self._finish or "length",
            served_model=self._loaded.name,
            input_tokens=len(self.prompt),
            output_tokens=len(self.tokens),
            sent={"temperature": self._temperature, "max_tokens": self._max_tokens}
            | self._loaded.placement,
            notes=() if self._room > 0 else (too_long,),
        )


def decode(tokenizer: PreTrainedTokenizerBase, tokens: Sequence[int]) -> str:
    """Decode tokens. Special ones for reasoning stay, or a draft would pass for an answer."""
    unwritten = _skipped_tokens(tokenizer)
    return str(tokenizer.decode([token for token in tokens if token not in unwritten]))


@lru_cache(maxsize=4)
def _skipped_tokens(tokenizer: PreTrainedTokenizerBase) -> frozenset[int]:
    added = tokenizer.added_tokens_decoder.items()
    special = {*tokenizer.all_special_ids, *(number for number, token in added if token.special)}
    return frozenset(n for n in special if not _MARKS_REASONING.search(str(tokenizer.decode([n]))))


def states_a_label(statement: str, prompt: str) -> bool:
    """Whether "C." is a whole choice. It may not be where the prompt mentions C. difficile."""
    return bool(_LABEL.fullmatch(statement)) and f" {statement.strip()} " not in prompt


def without_lead_in(text: str) -> str:
    """Drop the opening lines that are blank or a lead-in, such as "The answer is:"."""
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if line.strip() and not line.rstrip("*_ \t\r").endswith(":"):
            return "\n".join(lines[number:])
    return ""


def render(tokenizer: PreTrainedTokenizerBase, messages: Sequence[Message]) -> str:
    if not tokenizer.chat_template:
        return "\n\n".join(message.content for message in messages)
    turns = [message._asdict() for message in messages]
    # transformers lets no function of ours into a template, so the calls become their results.
    template = _DATE_CALL.sub(
        lambda call: json.dumps(TODAY.strftime(call[2])), tokenizer.get_chat_template()
    )
    try:
        return str(
            tokenizer.apply_chat_template(
                turns, chat_template=template, add_generation_prompt=True, tokenize=False
            )
        )
    except TemplateError:
        if len(messages) < 2 or messages[0].role != "system":
            raise
        # Some templates refuse a system turn, so it opens the first user turn instead.
        system, first, *rest = messages
        return render(tokenizer, [Message("user", f"{system.content}\n\n{first.content}"), *rest])
