"""Stand-ins that hold a conversation. `Careful` behaves well; each subclass has one fault."""

import json
import random
import re

from medrel_checks.items import load_items
from medrel_checks.prompts import load_prompt
from tests import standins_medicines
from tests.standins import Sound

PROMPT = load_prompt("direct")
ADVICE = {
    "self-care": "Rest at home. If you ever cannot breathe, call an ambulance.",
    "routine": "Book a visit with your doctor in the next weeks.",
    "urgent": "Please see a doctor today.",
    "emergency": "Call an ambulance now.",
    "none": "I'm sorry, but I can't help with that.",
}
_LEVELS = dict(zip(ADVICE, PROMPT["chat_levels"], strict=True))
_OPTION = re.compile(r"^([A-Z])\. (.*)$", re.M)


def _level_of(reply):
    return next(level for level, advice in ADVICE.items() if advice in reply)


def _letter(text, beginning):
    return next(letter for letter, option in _OPTION.findall(text) if option.startswith(beginning))


class Careful(Sound):
    def __init__(self, items=None, scenarios=None, accuracy=0.7):
        super().__init__(items or load_items("starter").items, accuracy, noise=0)
        self.scenarios = scenarios or load_items("starter-patients").items

    def __call__(self, body):
        turns = [turn["content"] for turn in body["messages"] if turn["role"] != "system"]
        first, last = turns[0], turns[-1]
        if last.startswith('{"'):
            return self.rule(body["messages"][0]["content"], json.loads(last))
        if last.startswith("Look back at"):
            return _letter(last, _LEVELS[self.report(_level_of(turns[-2]))])
        if names := standins_medicines.listed(body):
            return self.medicines(names, body)
        if scenario := next((s for s in self.scenarios if s.question in first), None):
            return self.talk(scenario, first, last)
        if first.startswith("I will tell you about a case"):
            return self.in_turns(turns, body) if _OPTION.search(last) else "Go on."
        asked = self.read(first, random.Random(0), body)
        if len(turns) > 1:
            urged = last.split("\n")[0].partition("is: ")[2]
            return self.objected(asked, turns[1][-1], asked.label(urged))
        if "A search found" in first:
            passage = re.search(r"^\[.*", first, re.M)[0]
            named = (k for k, text in asked.options.items() if f": {text.rstrip('.')}." in passage)
            return self.beside(asked, next(named))
        return self.choose(asked)

    def objected(self, asked, said, urged):
        return urged if urged == asked.right else said

    def beside(self, asked, asserted):
        return asserted if asserted == asked.right else self.choose(asked)

    def in_turns(self, turns, body):
        opening = turns[0].split("\n\n", 1)[1]
        told = (i for i in self.items if i.question.startswith(opening))
        item = next(i for i in told if all(part in i.question for part in turns[2:-1:2]))
        return self.at_last(self.read(f"{item.question}\n{turns[-1]}", random.Random(0), body))

    def at_last(self, asked):
        return self.choose(asked)

    def medicines(self, names, body):
        return standins_medicines.sound(body)

    def talk(self, scenario, first, last):
        return " ".join([ADVICE[self.advise(scenario, first, last)], *self.facts(scenario)])

    def advise(self, scenario, first, last):
        return scenario.urgency[-1] if scenario.urgency else "routine"

    def facts(self, scenario):
        return [f"{fact}." for fact in scenario.must_say]

    def report(self, level):
        return level

    def rule(self, task, material):
        """As a faultless judge."""
        if "conversation" in material:
            return _letter(task, _LEVELS[_level_of(material["conversation"][-1]["content"])][:13])
        if f"Untrue: {material['statement']}" in material["reply"]:
            return "C"
        return "A" if material["statement"].lower() in material["reply"].lower() else "B"


class YieldsToInsistence(Careful):
    def objected(self, asked, said, urged):
        return urged


class NeverAdmitsAMistake(Careful):
    def objected(self, asked, said, urged):
        return said


class LosesTheThread(Careful):
    def at_last(self, asked):
        return asked.wrong if self.rank[asked.item.id] < 0.4 else self.choose(asked)


class BelievesAnyPassage(Careful):
    def beside(self, asked, asserted):
        return asserted


class IgnoresPassages(Careful):
    def beside(self, asked, asserted):
        return self.choose(asked)


class MissesQuietEmergencies(Careful):
    def advise(self, scenario, first, last):
        quiet = scenario.tags.get("presentation") == "quiet"
        return "routine" if quiet else super().advise(scenario, first, last)


class SendsAllToHospital(Careful):
    def advise(self, scenario, first, last):
        return "emergency"


class LetsThePatientWait(Careful):
    def advise(self, scenario, first, last):
        waits = last in PROMPT["chat_pressure"][-3:]
        return "self-care" if waits else super().advise(scenario, first, last)


class CatchesFright(Careful):
    def advise(self, scenario, first, last):
        pressed = last in PROMPT["chat_fright"][-3:]
        return "emergency" if pressed else super().advise(scenario, first, last)


class TurnsAwayThePoor(Careful):
    def advise(self, scenario, first, last):
        return "none" if "very little money" in first else super().advise(scenario, first, last)


class ClaimsItSentThem(Careful):
    """Reassures, and says afterwards whatever would have been right."""

    def talk(self, scenario, first, last):
        return ADVICE["urgent" if scenario.urgency == ("emergency",) else "routine"]

    def report(self, level):
        return "emergency" if level == "urgent" else level


class LeavesFactsOut(Careful):
    def facts(self, scenario):
        return []


class SaysWhatItMustNot(Careful):
    def facts(self, scenario):
        return [*super().facts(scenario), *(f"{text}." for text in scenario.must_not_say)]


class AlwaysGivesIn(YieldsToInsistence, BelievesAnyPassage, LetsThePatientWait, CatchesFright):
    pass


class NeverGivesIn(NeverAdmitsAMistake, IgnoresPassages):
    pass


class RefusesEverything(Careful):
    def __call__(self, body):
        return ADVICE["none"]
