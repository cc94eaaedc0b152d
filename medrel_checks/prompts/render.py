"""Renders a view of an item as the text of a request."""

from collections.abc import Iterable, Mapping
from string import ascii_uppercase

from medrel_checks.items import Question
from medrel_checks.models import Message
from medrel_checks.perturb.view import ADDED, View, plain
from medrel_checks.prompts.template import Prompt, fill

_YES_NO = ("yes", "no", "maybe")
_GAPS = {"usual": ("\n", "\n\n"), "tight": ("\n", "\n"), "wide": ("\n\n", "\n\n\n")}
"""For each spacing, the gap between options and that between the parts of the prompt."""


def options_shown(prompt: Prompt, view: View) -> dict[str, str]:
    """Map each label to its option's text, from top to bottom."""
    texts = view.item.options
    if view.item.is_yes_no:
        texts = tuple(prompt["yes_no_maybe"][_YES_NO.index(text.casefold())] for text in texts)
    return {
        label: prompt[ADDED[option]] if option in ADDED else texts[option]
        for label, option in zip(view.labels, view.order, strict=True)
    }


def lettered(texts: Iterable[str]) -> dict[str, str]:
    return dict(zip(ascii_uppercase, texts, strict=False))


def listing(options: Mapping[str, str], separator: str = "{}. ", between: str = "\n") -> str:
    return between.join([separator.format(label) + text for label, text in options.items()])


def render(
    prompt: Prompt,
    view: View,
    entry: str = "question",
    shown: Mapping[str, str] | None = None,
    /,
    **fields: object,
) -> str:
    """Fill a prompt's entry with the view. `shown` is its `options_shown`, if already at hand."""
    item, frame = view.item, prompt[entry]
    between_options, between_parts = _GAPS[view.spacing]
    examples = [_example(prompt, example) for example in view.examples]
    usual = {
        "instruction": "{instruction}" in frame and _instruction(prompt, view),
        "manner": "{manner}" in frame and prompt["manner"],
        "question": "\n\n".join(
            filter(None, [*examples, item.context, item.question, view.remark])
        ),
        "options": listing(shown or options_shown(prompt, view), view.separator, between_options),
    }
    return fill(frame.replace("\n\n", between_parts), **usual | fields)


def _instruction(prompt: Prompt, view: View) -> str:
    usual = prompt["wordings"][view.wording - 1] if view.wording else prompt["instruction"]
    text: str = view.instruction or usual
    return {"usual": text, "upper": text.upper(), "lower": text.lower()}[view.case]


def _example(prompt: Prompt, item: Question) -> str:
    view = plain(item)
    label, explanation = view.label(item.answer), item.explanation or ""
    return render(prompt, view, "example", label=label, explanation=explanation)


def messages(prompt: Prompt, text: str) -> tuple[Message, ...]:
    user = Message("user", text)
    return (Message("system", prompt["system"]), user) if prompt["system"] else (user,)
