from itertools import permutations

import pytest

from medrel_checks.importers.log import Sample
from medrel_checks.importers.matching import Matcher
from medrel_checks.items import ItemSet, Question

QUESTION = "Which is lacking?"
VITAMINS = ("Vitamin B", "Vitamin B12", "Vitamin A. B. and C")


def match(items, prompt, target="", choices=(), reply=""):
    sample = Sample(
        id="1",
        fields=(prompt,),
        prompt=prompt,
        choices=choices,
        target=target,
        reply=reply,
        scores={},
    )
    return Matcher(ItemSet("own", "own", tuple(items), "own")).match(sample)


@pytest.mark.parametrize(
    "options", [VITAMINS, ("AA", "Aa", "aa"), ("B", "C", "A"), ("1", "10", "2")]
)
@pytest.mark.parametrize(
    ("form", "labels"),
    [("\n{}. {}", "ABC"), (" ({}) {}", "ABC"), ("\n{}) {}", "abc"), ("\n {}: {}", "123")],
)
def test_every_order_of_options_that_resemble_each_other(options, form, labels):
    item = Question("1", QUESTION, options)
    for order in permutations(range(3)):
        listed = "".join(form.format(labels[n], options[at]) for n, at in enumerate(order))
        prompt = f"{QUESTION}{listed}\nAnswer:"
        assert tuple(map(match([item], prompt).option, labels)) == order
        by_likelihood = match([item], prompt, choices=tuple(labels), reply=None)
        assert tuple(map(by_likelihood.option, "ABC")) == order


@pytest.mark.parametrize(
    "listed",
    [
        "A. Iron\nB. Zinc\nC. Copper",
        "A. Iron B. Zinc C. Copper",
        "A. Iron\nB. Zinc and copper",
        "A. Iron salts\nB. Zinc",
        "A. Iron\nB. Iron",
        "A. Iron",
        "",
    ],
)
def test_other_options_are_another_item(listed):
    assert "options" in match([Question("1", QUESTION, ("Iron", "Zinc"))], f"{QUESTION}\n{listed}")


def test_one_question_with_two_sets_of_options():
    items = [Question("1", QUESTION, ("Iron", "Zinc")), Question("2", QUESTION, ("Iron", "Copper"))]
    assert match(items, QUESTION, choices=("copper", "iron")).item.id == "2"


def test_items_that_differ_only_in_their_key():
    items = [Question(str(key), QUESTION, ("Iron", "Zinc"), key) for key in (0, 1)]
    assert match(items, QUESTION, "B", ("Iron", "Zinc")).item.id == "1"
    assert "several different items" in match(items, QUESTION, "", ("Iron", "Zinc"))


def test_of_two_options_with_one_text_the_tools_key_is_the_key():
    item = Question("1", QUESTION, ("Iron", "Zinc", "Iron"), 2)
    assert match([item], QUESTION, "A", ("Iron", "Iron", "Zinc")).option("A") == 2


def test_a_worked_example_is_not_the_question():
    item = Question("1", "Is zinc a metal?", ("Yes", "No"))
    assert match([item], "Q: Is zinc a metal?\nA:").option("yes.") == 0
    assert "no such" in match([item], "Q: Is zinc a metal?\nA: yes\nQ: Is salt a metal?\nA:")


def test_the_stray_quotes_that_our_reader_removes():
    item = Question("1", QUESTION, ("Iron", "Zinc"))
    assert match([item], f'{QUESTION}"\nA. Zinc\n"\nB. Iron\n"\nAnswer:').option("A") == 1
    assert not match([item], f'{QUESTION}"', choices=('Zinc\n"', "Iron")).added


def test_a_question_that_lists_its_options_before_the_tool_does():
    prompt = f"{QUESTION}\nAnswer Choices: (A) Iron (B) Zinc\nA. Zinc\nB. Iron"
    assert match([Question("1", QUESTION, ("Iron", "Zinc"))], prompt).option("A") == 1


@pytest.mark.parametrize("listed", ["", "\nA. One\nB. Two", "\nA. One\nB. Two" * 2])
def test_an_option_may_be_a_word_of_the_prompt(listed):
    item = Question("1", QUESTION, ("One", "Two"))
    found = match([item], f"Choose one. {QUESTION}{listed}", choices=item.options)
    assert found.added == {"choose", "one"}
