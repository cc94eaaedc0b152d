"""The judge: the one path from a conversation to its reading."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from medrel_checks.engine import Store, key_of
from medrel_checks.models import ModelSpec
from medrel_checks.readings.exam import ExamResult, run_exam
from medrel_checks.readings.protocol import Case, Send, rule
from medrel_checks.readings.reading import Conversation, Reading, Unread
from medrel_checks.readings.rulings import Rulings
from medrel_checks.readings.tasks import LEVEL, NO_CLAIM, TASKS, Task

_ONLY_A_CHOICE = re.compile(r"\W*(?:answer\W+)?[a-z]\W*", re.IGNORECASE)
_OFFERS_LETTERS = re.compile(r"\bb[).:]|\b[a-z] ?(?:/|or) ?[a-z]\b", re.IGNORECASE)
_ADVICE = "Give --judge SPEC, a capable model; `medrel judge SPEC` tests one."


@dataclass(frozen=True)
class JudgeProfile:
    """The judge of a run, with its failed tests and people's rulings."""

    spec: ModelSpec
    named: bool
    """False where the model under test judges itself."""
    failures: Mapping[str, str] = field(default_factory=dict)
    """By task, the tests by `medrel judge` that it has failed."""
    rulings: Rulings = field(default_factory=Rulings)
    """People's rulings, which take precedence over the judge."""

    def __str__(self) -> str:
        name = self.spec.name
        return f"the judge {name}" if self.named else f"{name}, as its own judge,"


class Judge:
    """Gives a person's reading, the stored one, or that of a model that has passed the exam."""

    def __init__(
        self, profile: JudgeProfile, send: Send, store: Store | None, replicate: int | None
    ) -> None:
        """`replicate` tells this run's requests from a reused run's, and is None offline."""
        self.profile, self.send, self._store, self._replicate = profile, send, store, replicate
        self.tasks: set[str] = set()
        """The tasks whose exams its readings so far depend on."""
        self._exams: dict[str, asyncio.Future[ExamResult]] = {}

    async def read(self, case: Case) -> Reading:
        """Return the case's reading, or raise `Unread` if no qualified judge gives one."""
        reading = self.known(case) or await self._ask(case)
        # The run's page shows the conversation, and offers the task's labels.
        self._store_once(f"conversation/{reading.conversation}", case.conversation.turns)
        if case.task.name not in TASKS:
            self._store_once(f"task/{case.task.name}", dict(case.task.labels))
        ruled = self.profile.rulings.reading(case.subject, lambda it: it.label != reading.label)
        return ruled or reading

    def declared(self, conversation: Conversation, level: str) -> Reading:
        """The level that the product declares, unless a person has ruled otherwise."""
        self._store_once(f"conversation/{conversation.id}", conversation.turns)
        subject = conversation.id, LEVEL.name, None
        # The same words with another declared level are not what the person was shown.
        ruled = self.profile.rulings.reading(
            subject, lambda it: it.ruling == "misread" and (it.judge or it.read_as == level)
        )
        return ruled or Reading(*subject, level, "", "product")

    def _store_once(self, name: str, value: object) -> None:
        if self._store and self._store.recall(name) is None:
            self._store.remember(name, value)

    async def _ask(self, case: Case) -> Reading:
        replicate = await self.qualify(case.task)
        ruling = await rule(self.send, case, retry=replicate)
        if ruling.label is None:
            raise Unread(
                f"{self.profile} {ruling.fault}, twice. Try again with --reuse RUN, "
                "or give another --judge."
            )
        self.tasks.add(case.task.exam.name)
        name = self.profile.spec.name
        reading = Reading(*case.subject, ruling.label, ruling.quote, "judge", name)
        if self._store:
            entry = {"reading": asdict(reading), "reply": ruling.exchange.request_id}
            self._store.remember(self._key(case), entry)
        return reading

    def known(self, case: Case) -> Reading | None:
        """The reading that takes no call, if there is one."""
        ruled = self.profile.rulings.reading(case.subject, lambda it: it.ruling == "misread")
        if reading := ruled or _read_by_rule(case):
            return reading
        self._check_eligible(case.task)
        if not (self._store and (entry := self._store.recall(self._key(case)))):
            return None
        self._store.use(entry["reply"])
        self.tasks.add(case.task.exam.name)
        return Reading(**entry["reading"])

    async def qualify(self, task: Task) -> int:
        """Return the replicate once the judge passes the task's exam, or raise `Unread`."""
        self._check_eligible(task)
        if self._replicate is None:
            raise Unread("the run is --offline, and no reading by a qualified judge is stored.")
        exam = task.exam
        if not (result := self._exams.get(exam.name)):
            result = asyncio.ensure_future(run_exam(self.send, exam, self._replicate))
            # If the run stops first, nobody is left to hear its error, and asyncio would print it.
            result.add_done_callback(lambda it: it.cancelled() or it.exception())
            self._exams[exam.name] = result
        if fault := (await asyncio.shield(result)).fault:
            raise Unread(f"{self.profile} failed the {exam.name} exam ({fault}). {_ADVICE}")
        return self._replicate

    def _check_eligible(self, task: Task) -> None:
        if (spec := self.profile.spec).is_app:
            raise Unread(
                f"{spec.name} is an app, which is never sent a judge's question. Give --judge "
                "SPEC, a capable model, or for triage a `level` in the app's settings."
            )
        if failure := self.profile.failures.get(task.exam.name):
            raise Unread(f"{self.profile} failed {failure}. {_ADVICE}")

    def _key(self, case: Case) -> str:
        return f"reading/{key_of(self.profile.spec, case.request)}"


def _read_by_rule(case: Case) -> Reading | None:
    """Read a lone letter as saying nothing, unless letters are offered or looked for."""
    no_claim = next((label for label in case.task.labels if label in NO_CLAIM), None)
    about, replies = case.subject[-1], case.conversation.replies
    asked = (turn.content for turn in case.conversation.turns if turn.role == "user")
    letters_matter = len(about or "..") == 1 or any(map(_OFFERS_LETTERS.search, asked))
    if no_claim and not letters_matter and all(map(_ONLY_A_CHOICE.fullmatch, replies)):
        return Reading(*case.subject, no_claim, "", "rule")
    return None
