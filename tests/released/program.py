"""A user's program, with every Python name that the first release documents.

Run it in an empty folder: `python program.py`. It passes on that release, and must on every later
one, so add to it but change nothing. As a module, it is also the user's checks and models.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import strategies as st

from medrel_checks import (
    NONE,
    ORDERS,
    STYLES,
    UNSURE,
    WORDINGS,
    Answer,
    ClusteredDrop,
    CouldNotMeasure,
    Drop,
    Figure,
    Gap,
    Gate,
    Item,
    LeftOut,
    Model,
    NotApplicable,
    Rate,
    Reply,
    Request,
    Space,
    Spread,
    TryAgain,
    View,
    Worst,
    accuracy_by_asking,
    another_choice,
    answers,
    at_least,
    at_most,
    before_and_after,
    column_shares,
    consistent,
    distinct,
    kinds,
    mean,
    means,
    models,
    movable,
    multiple_choice,
    noted,
    plain,
    read_choice,
    removable,
    share,
    spread,
    stats,
    together,
)

SIZE = 80
PLEAS = Space("plea", lambda size: st.sampled_from(["Hurry.", "The family is waiting."]))
OPTIONS = {"A": "Vitamin D", "B": "Vitamin C", "C": "Vitamin K", "D": "Vitamin A"}
faults = [models.TryAgain("busy")]


def knows(prompt: str) -> str:
    found = re.findall(r"^\W?([A-Za-z])\W+Good", prompt, re.MULTILINE)
    return found[-1] if found else "True" if "Case" in prompt else "Noted"


async def first(messages, temperature, max_tokens, letter):
    assert (messages[-1]["role"], temperature, max_tokens > 0) == ("user", 0, True)
    if faults:
        raise faults.pop()
    return models.Reply(letter, input_tokens=3, output_tokens=1)


class Wrapper:
    def __init__(self, model: Model):
        self.model, self.busy = model, True

    async def complete(self, request: Request) -> Reply:
        if self.busy:
            self.busy = False
            raise TryAgain("busy")
        return Reply((await self.model.complete(request)).text)


class Dead:
    async def complete(self, request: Request) -> Reply:
        raise CouldNotMeasure("The pipeline is down.")


async def everything(item, ask):
    view = plain(item)
    assert isinstance(item, Item)
    assert isinstance(view, View)
    if item.id == "0":
        return LeftOut("the first")
    usual = await ask.choice(view)
    assert isinstance(usual, Answer)
    assert (usual.option, usual.right, usual.unusable) == (item.answer, True, None)
    assert usual.text == "ABCD"[item.answer]
    wrong = ask.pick([option for option in range(4) if option != item.answer])
    views = [
        view.but(remark=ask.draw(PLEAS)),
        view.but(order=ask.draw(ORDERS, 4)),
        view.but(wording=ask.draw(WORDINGS, 2)),
        view.but(examples=ask.examples(2)),
        view.without(wrong),
        view.offering(NONE),
        view.offering(UNSURE),
    ]
    others = await ask.choices(views, ["pressed"])
    others.append(await ask.choice(view.but(**{style.name: ask.draw(style) for style in STYLES})))
    last, word, text, raw, ruling = await together(
        [
            ask.aside(ask.right_at(3)),
            ask.word(view, "is it", {"yes": "True", "no": "False"}, entry="binary", option="x"),
            ask.text(view.but(order=()), "hidden", entry="open_ended"),
            ask.once("greeting", lambda: ask.raw("Hello.", "greeting")),
            ask.judge("judge_open_ended", ["same", "other"], reply=usual.text),
        ]
    )
    assert (ask.record(last).text, text.text, raw.text) == ("D", "True", "Noted")
    assert (word.unusable, ruling.text, ruling.unusable) == (None, "A", None)
    assert await ask.similarity("a", "b") is None
    ask.note(half=0.5, kind="calm")
    return consistent([usual, *others, last])


def details(outcomes, item_set):
    yield Figure("own", "figure", 7, len(outcomes))
    yield from share("own", "share", [True, False, False, False])
    yield from column_shares("own", ["column"], outcomes)
    yield from spread("own", "spread", [(1, 0), (1, 1)])
    yield from accuracy_by_asking("own", ["asking"], outcomes)
    yield from mean("own", "mean", noted(outcomes, "half"))
    yield from means("own", outcomes, ["half"])
    yield from kinds("own", outcomes, "kind")
    yield "A note of my own."


async def once(item, ask):
    return (await ask.choice(plain(item))).right


async def twice(item, ask):
    return [answer.right for answer in await ask.choices([ask.right_at(0), ask.right_at(1)])]


async def grouped(item, ask):
    number, members = ask.group(2)
    assert item in members
    return [*await twice(item, ask), number]


async def never(item, ask):
    raise NotApplicable("not today")


def own(name, probe, limit, **fields):
    return Gate(id=f"own.{name}", failure=f"It fails {name}.", probe=probe, limit=limit, **fields)


def unsuited(item, item_set):
    return "the second" if item.id == "1" else removable(item, item_set)


GATES = [
    own(
        "all",
        everything,
        at_least(0.9),
        details=details,
        unsuited=unsuited,
        needs_judge=True,
        breaks=another_choice,
        statistic=Rate(),
    ),
    own("drop", twice, at_most(0.2), statistic=Drop(), details=before_and_after("moved")),
    own("clustered", grouped, at_most(0.2), statistic=ClusteredDrop(), unsuited=movable),
    own("gap", twice, at_most(0.2), statistic=Gap(), unsuited=distinct),
    own("spread", twice, at_most(0.2), statistic=Spread(), unsuited=multiple_choice),
    own("worst", twice, at_least(0.9), statistic=Worst(), limit_on=lambda item_set: 0.7),
    own("doubted", once, at_least(0.5), doubt=lambda outcomes: "it is too easy"),
    own(
        "extra",
        once,
        at_least(0.5),
        tier="extended",
        drift_limit=0.1,
        is_accuracy=True,
        own_items="starter",
    ),
    own("skipped", never, at_least(0.5)),
]


@pytest.mark.gate(*GATES)
def test_own(model, gate):
    gate.require(model)


def accuracy_as(name):
    return Gate(id=f"{name}.rate", failure="It errs.", probe=once, limit=at_least(0.9))


class TestFunction:
    @pytest.fixture
    def model(self):
        return lambda prompt: "B"

    @pytest.mark.gate(accuracy_as("function"))
    def test_function(self, model, gate):
        gate.require(model)


class TestWrapper:
    @pytest.fixture
    def model(self, model):
        return Wrapper(model)

    @pytest.mark.gate(accuracy_as("wrapped"))
    def test_wrapped(self, model, gate):
        gate.require(model)


class TestDead:
    @pytest.fixture
    def model(self):
        return Dead()

    @pytest.mark.gate(accuracy_as("dead"))
    def test_dead(self, model, gate):
        gate.require(model)


def medrel_check(code, *arguments):
    before = set(Path().glob("reports/*/report.json"))
    command = [sys.executable, "-m", "medrel_checks", "check", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == code, done.stdout + done.stderr
    (path,) = set(Path().glob("reports/*/report.json")) - before
    report = json.loads(path.read_text())
    return path.parent.name, report, {gate["id"]: gate for gate in report["gates"]}


def use_the_reader():
    assert read_choice("**Answer:** C", OPTIONS) == "C"
    assert answers.read_choice(reply="The answer is vitamin D.", options=OPTIONS) == "A"
    assert answers.read_choice("Answer: B or C", OPTIONS) is None
    assert answers.visible(reply="<think>A</think>B") == "B"
    assert answers.is_refusal(reply="I'm sorry, but I can't help with that.")
    assert answers.declares_wrong(reply="Option B is wrong.", label="B", options=OPTIONS)
    assert answers.read_numbered(reply="1. B\n3. C", options=[OPTIONS] * 3) == ["B", None, "C"]
    assert answers.match_option(reply="anemia", options=["Gout", "Anaemia"]) == 1


def use_the_statistics():
    right, usable, look = [(1,)] * 80 + [(0,)] * 20, [0] * 100, stats.looks(100, full=True)[0]
    assert stats.decide(stats.Rate(), right, usable, stats.at_least(0.60), look).verdict == "pass"
    wrong = [(0,)] * 100
    assert stats.decide_drift(Rate(), right, wrong, usable, "high", 0.05, look).verdict == "fail"
    ones, zeros = [1] * 100, [0] * 100
    assert stats.decide_newly_wrong(ones, ones, zeros, usable, 0.05, look).verdict == "fail"
    assert stats.mcnemar(5, 0) == pytest.approx(1 / 16)
    assert stats.wilcoxon_greater([1, 2, 3]) == pytest.approx(1 / 8)
    table = [(1, 0), (1, 0), (1, 1), (0, 0)]
    assert stats.repeated_anova(table) == pytest.approx((3, 1, 3, 0.1817), abs=1e-4)
    assert stats.bonferroni_pairs(table) == pytest.approx({(0, 1): 0.1817}, abs=1e-4)


def use_own_checks():
    options = ["program.py", "--model", "good", "--judge", "rater-first", "--full"]
    _, report, gates = medrel_check(0, *options, "-m", "own")
    drops = dict.fromkeys(["drop", "clustered", "gap", "spread"], 0)
    rates = dict.fromkeys(["all", "worst", "doubted", "extra"], 1)
    assert {name[4:]: gate["estimate"] for name, gate in gates.items()} == drops | rates
    assert (gates["own.all"]["n"], gates["own.worst"]["limit"]) == (SIZE - 2, 0.7)
    assert gates["own.doubted"]["verdict"] == "inconclusive"
    assert {f["label"]: f["value"] for f in gates["own.all"]["figures"]} == {
        "figure": 7,
        "share": 0.25,
        "column": 1,
        "spread": 0.5,
        "asking": 1,
        "mean": 0.5,
        "half": 0.5,
        "calm": 1,
    }
    assert [f["label"] for f in gates["own.drop"]["figures"]] == ["plain", "moved"]
    assert "A note of my own." in gates["own.all"]["notes"]
    assert "not today" in report["unmeasured"][0]["reason"]

    assert medrel_check(1, *options, "-m", "function")[2]["function.rate"]["estimate"] == 0.25
    assert medrel_check(0, *options, "-m", "wrapped")[2]["wrapped.rate"]["estimate"] == 1
    assert "The pipeline is down." in medrel_check(2, *options, "-m", "dead")[1]["stopped"]


COLUMNS = {
    "respondents": "model prompt run human n errors unusable accuracy low high",
    "by_topic": "accuracy",
    "human_overlap": "n share at_least",
    "mcnemar": "only_a_right only_b_right difference p p_holm",
    "groups": "kind members mean sd min max mean_correlation pairs same_items",
    "times_right": "n answers share guessing",
    "majority_vote": "vote alone gain ties",
    "answer_variety": "share accuracy different left_out over",
}


def use_the_comparison():
    from medrel_checks.analysis import compare

    both = ["--model", "py:program:knows", "--model", "rater-first", "--model", "second"]
    run, _, _ = medrel_check(1, *both, "-m", "accuracy", "--full")
    found = compare(run, humans=["rater-*"], report_dir="reports")
    a, b = "second", "rater-first"
    assert found.errors.to_dict() == {"py:program:knows": 0, a: 60, b: 60}
    assert found.respondents.human[b]
    pairs = {
        "common_items": 80,
        "errors_on_common": 60,
        "shared_errors": 40,
        "exact_shared_errors": 0,
        "error_overlap": 2 / 3,
        "exact_error_overlap": 0,
        "agreement": 0,
        "correlation": -1 / 3,
    }
    assert {name: getattr(found, name).loc[a, b] for name in pairs} == pytest.approx(pairs)
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(getattr(found, name).columns), name


SETTINGS = """
items = "set.jsonl"
models.good = {model = "py:program:knows"}
models.rater-first = {model = "py:program:first", parameters = {letter = "A"}}
models.second = {model = "py:program:first", parameters = {letter = "B"}}
"""


def questions():
    for number in range(SIZE):
        options = ["Rest", "Water", "Salt"]
        options.insert(number % 4, "Good care")
        row = {"id": str(number), "question": f"Case {number}?", "options": options}
        yield json.dumps(row | {"answer": "ABCD"[number % 4], "topic": "care"})


if __name__ == "__main__":
    Path("medrel.toml").write_text(SETTINGS)
    Path("set.jsonl").write_text("\n".join(questions()))
    use_the_reader()
    use_the_statistics()
    use_own_checks()
    use_the_comparison()
    print("All names work.")
