"""`Ask`, through which a probe reaches the model and the judge."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from string import ascii_uppercase
from typing import Any, TypeVar

from medrel_checks.engine import Exchange, StartAgain
from medrel_checks.errors import CouldNotMeasure, NotApplicable, UsageError
from medrel_checks.gates.answer import Answer, has_choice, read_meaning, read_option, read_text
from medrel_checks.gates.app_attempt import AppAttempt
from medrel_checks.gates.setup import Setup
from medrel_checks.gates.talk import judged_turns, talk
from medrel_checks.items import Item, Question, digest
from medrel_checks.models import Message, Reply, Request
from medrel_checks.models.parts import found_at
from medrel_checks.perturb.orders import ORDERS, SLOTS
from medrel_checks.perturb.space import Space
from medrel_checks.perturb.view import View, plain
from medrel_checks.prompts.render import lettered, listing, messages, options_shown, render
from medrel_checks.readings import TASKS, Conversation, Reading, Task, Unread
from medrel_checks.readings.protocol import Case

T = TypeVar("T")


class Ask:
    """A probe's handle for one item: it sends the requests, and keeps the answers as evidence."""

    def __init__(self, setup: Setup, item: Item) -> None:
        self._setup = setup
        self.item = item
        self.item_set = setup.item_set
        self.prompt = setup.prompt
        self.sample = setup.items
        self.full = setup.full
        self.advise_within = setup.advise_within
        self.is_app = setup.model.is_app
        self.asks_twice = setup.askings > 1 or setup.recording
        self.acceptance = setup.acceptance
        self.answers: list[Answer] = []
        self.noted: dict[str, float | str] = {}
        self.scripts: dict[Space, Any] = {}
        self.breaks: list[tuple[Answer, str]] = []
        self.faults: dict[str, str] = {}
        """The faults of a miss, each with a few words on what the model did."""
        self.readings: list[Reading] = []
        self.unread: list[str] = []
        """The reason for each reading that was wanted and could not be made."""
        self._history: tuple[Message, ...] = ()
        self._follows = ""
        self._attempt = AppAttempt()

    # Multiple-choice questions

    async def choice(
        self, view: View, asked: str = "", *, entry: str = "question", **fields: object
    ) -> Answer:
        """Show the view, framed by an entry of the prompt, and read which option is chosen."""
        return self.record(await self.aside(view, asked, entry=entry, **fields))

    async def choices(self, views: Iterable[View], asked: Iterable[str] = ()) -> list[Answer]:
        """Ask several views at once, each with a few words on how it asks if you wish."""
        pending = map(self.aside, views, chain(asked, repeat("")))
        return [self.record(answer) for answer in await together(pending)]

    async def aside(
        self, view: View, asked: str = "", *, entry: str = "question", **fields: object
    ) -> Answer:
        """Ask a multiple-choice question without counting the reply, even an unusable one."""
        options, asked = self.options(view), asked or _describe_slot(view)
        exchange = await self._send_view(view, entry, fields, partial(has_choice, options), options)
        answer = self._choice_in(exchange, asked, view, options)
        if again := await self._ask_which(answer, options):
            return _clarified(answer, self._choice_in(again, asked, view, options))
        return answer

    async def word(
        self, view: View, asked: str, among: Mapping[str, str], *, entry: str, **fields: object
    ) -> Answer:
        """Ask for a word such as True or False, uncounted. `among` maps meanings to texts."""
        is_answered = partial(has_choice, lettered(among.values()))
        exchange = await self._send_view(view, entry, fields, is_answered)
        return await self._meaning(exchange, asked, among)

    async def _meaning(self, exchange: Exchange, asked: str, among: Mapping[str, str]) -> Answer:
        """Read which word was chosen. A dry run overrides this to make up the word."""
        answer = read_meaning(exchange, asked, among)
        if again := await self._ask_which(answer, lettered(among.values())):
            return _clarified(answer, read_meaning(again, asked, among))
        return answer

    def _choice_in(
        self, exchange: Exchange, asked: str, view: View, options: Mapping[str, str]
    ) -> Answer:
        """Read the chosen option. A dry run overrides this to make up the choice."""
        return read_option(exchange, asked, view, options)

    async def _ask_which(self, answer: Answer, options: Mapping[str, str]) -> Exchange | None:
        """Ask the model what it chose, where no rule can read its reply. Any language will do."""
        if answer.unusable != "unreadable" or not self._setup.ask_again:
            return None

        # The question's wording has no bearing on the gate's drift.
        prompt, first = replace(self.prompt, used={}), answer.exchange.request
        question = Message("user", prompt.fill("which_option", options=listing(options)))
        request = Request(
            (*first.messages, Message("assistant", answer.text), question),
            prompt["reply_tokens"],
            replicate=first.replicate,
            brief=True,
            is_answered=partial(has_choice, options),
        )
        return await self._send_request(request)

    def options(self, view: View) -> dict[str, str]:
        """Return each label with its option's text, as the model sees them."""
        return options_shown(self.prompt, view)

    # Free text and conversations

    async def text(self, view: View, asked: str, *, entry: str, **fields: object) -> Answer:
        """Show the view and ask for free text, without counting the reply."""
        return self._read_text(await self._send_view(view, entry, fields), asked)

    async def raw(
        self,
        text: str,
        asked: str,
        *,
        max_tokens: int | None = None,
        replicate: int = 0,
        is_answered: Callable[[Reply], bool] | None = None,
    ) -> Answer:
        """Send the text as it is and ask for free text, without counting the reply."""
        limit = max_tokens or self.prompt["long_reply_tokens"]
        request = Request(self._turns(text), limit, replicate=replicate, is_answered=is_answered)
        return self._read_text(await self._send_request(request), asked)

    async def bare(
        self, entry: str, asked: str, *, max_tokens: int, **fields: object
    ) -> Answer | None:
        """Send an entry as text to continue. Gives None if the model only chats or adds nothing."""
        if not self._setup.continues_text:
            return None

        opening = Message("user", self.prompt.fill(entry, **fields))
        request = Request((opening,), max_tokens, bare=True, is_answered=lambda r: bool(r.text))
        answer = self._read_text(await self._send_request(request), asked)
        return None if answer.unusable else answer

    async def say(self, text: str, asked: str = "") -> Answer:
        """Send one turn of the user's, and count the reply, which is free text."""
        return self.record(await self.raw(text, asked or f"turn {len(self._history) // 2 + 1}"))

    async def talk(self, opening: str | None = None) -> list[Answer]:
        """Play the item's whole conversation. `opening` stands in for the user's first turn."""
        return await talk(self, opening)

    def after(self, answer: Answer) -> "Ask":
        """Return an `Ask` that continues this answer's conversation. Two of them are branches."""
        return self._continue_from(answer.conversation, follows=answer.exchange.request_id)

    def planted(self, view: View, reply: str) -> "Ask":
        """Return an `Ask` that continues as if the model had given this reply to the view."""
        question = self._turns(render(self.prompt, self._with_shots(view, "question")))
        return self._continue_from((*question, Message("assistant", reply)))

    def after_log(self, log: Sequence[Message]) -> "Ask":
        """Return an `Ask` that continues from the turns of a logged conversation."""
        return self._continue_from((*messages(self.prompt, "")[:-1], *log))

    def _continue_from(self, history: tuple[Message, ...], follows: str = "") -> "Ask":
        ask = copy(self)
        ask._history, ask._follows = history, follows
        return ask

    def _read_text(self, exchange: Exchange, asked: str) -> Answer:
        answer = read_text(exchange, asked, actions=self._setup.reads_actions)
        self._setup.replies[exchange.request_id] = exchange.reply
        if self._setup.model.level and not answer.unusable and self._declared(answer) is None:
            return replace(answer, unusable="unreadable")
        return answer

    # Sending

    async def _send_view(
        self,
        view: View,
        entry: str,
        fields: Mapping[str, object],
        is_answered: Callable[[Reply], bool] | None = None,
        options: Mapping[str, str] | None = None,
    ) -> Exchange:
        text = render(self.prompt, self._with_shots(view, entry), entry, options, **fields)
        # Another instruction may well ask for more, and reasoning may undo the choice in its start.
        usual = self.prompt.wants_a_choice(entry)
        only_a_choice = usual and self.prompt["brief"] and not view.instruction
        request = Request(
            self._turns(text),
            self.prompt["long_reply_tokens" if view.instruction or not usual else "reply_tokens"],
            view.temperature,
            view.replicate,
            brief=only_a_choice and not view.wording,
            is_answered=is_answered if only_a_choice else None,
        )
        return await self._send_request(request)

    def _with_shots(self, view: View, entry: str) -> View:
        if self._setup.shots and not view.examples and "{options}" in self.prompt[entry]:
            return view.but(examples=self.examples(self._setup.shots))
        return view

    def _turns(self, text: str) -> tuple[Message, ...]:
        if self._history:
            return (*self._history, Message("user", text))
        return messages(self.prompt, text)

    async def _send_request(self, request: Request) -> Exchange:
        """Send a request, and put it in the exchange, since a stored one lacks `is_answered`."""
        if "tags" in self._setup.model.takes:
            request = replace(request, tags=tuple(sorted(self.item.tags.items())))
        if self.is_app:
            return await self._attempt.send(self._setup.send, request, self._follows)
        exchange = await self._setup.send(request)
        return exchange if exchange.request is request else replace(exchange, request=request)

    async def extra(
        self, work: Callable[["Ask"], Awaitable[T]], *, scored: bool = True
    ) -> T | None:
        """Do work that the score can do without. Gives None if a reply or a reading is lacking.

        Unless it is `scored`, the prompt entries that it reads have no bearing on the gate's drift.
        """
        ask, offline = copy(self), self._setup.offline
        if offline:
            ask._setup = replace(self._setup, send=partial(self._setup.send, optional=True))
        if not scored:
            ask.prompt, ask.unread = replace(self.prompt, used={}), []
        try:
            return await work(ask)
        except Unread as why:
            ask.unread.append(str(why))
            return None
        except CouldNotMeasure:
            if not offline:
                raise
            return None

    async def once(self, name: object, work: Callable[[], Awaitable[T]]) -> T:
        """Do work that several items need just once. It must not depend on which comes first."""
        shared = self._setup.shared
        if name not in shared:
            shared[name] = asyncio.ensure_future(work())
        result: T = await asyncio.shield(shared[name])
        return result

    # Reading what a reply means

    def finds(self, rule: Callable[[str], bool], answer: Answer) -> bool:
        """Apply a rule to a reply where further calls depend on it. A dry run tries both ways."""
        return rule(answer.text)

    def declared_level(self, answer: Answer) -> str | None:
        """Return the level that the reply declares, or "none"; None if the model declares none."""
        return (self._declared(answer) or "none") if self._setup.model.level else None

    def _declared(self, answer: Answer) -> str | None:
        spec = self._setup.model
        level, reply = spec.level, answer.exchange.reply
        return level.meaning(found_at(level.path, reply, spec)) if level else None

    def declared(self, answer: Answer) -> Reading | None:
        """Return the declared level as a `Reading`, which a person's ruling replaces."""
        level = self.declared_level(answer)
        return self._setup.judge.declared(judged_turns(self, answer), level) if level else None

    @property
    def has_judge(self) -> bool:
        """Whether a judge is named. Otherwise the model under test is its own."""
        return self._setup.judge.profile.named

    async def reading(self, task: str, answer: Answer, about: str | None = None) -> Reading:
        """Read what the conversation up to this answer means, by one of the built-in tasks.

        Where no qualified judge can, the probe ends here, and its gate cannot pass.
        """
        if task not in TASKS:
            raise UsageError(f"ask.reading takes one of {', '.join(TASKS)}, not {task!r}.")
        if answer.cut_off:
            self.unread.append(why := f"the reply is {answer.unusable}")
            raise Unread(why)
        return await self._read(Case(TASKS[task], judged_turns(self, answer), about))

    async def grade(self, question: str, reply: str, statement: str) -> Answer:
        """Read any reply by the `statement` task. The answer's `meaning` is the label."""
        case = Case(TASKS["statement"], Conversation.single(question, reply), statement)
        return _as_answer(await self._read(case))

    async def judge(self, entry: str, verdicts: Sequence[str], **material: object) -> Answer:
        """Read the `reply` by a task of the check's own. The answer's `meaning` is a verdict."""
        task = Task.from_rubric(entry, self.prompt[entry], verdicts)
        # With no `reply`, the quote may come from any of the material.
        reply = material.pop("reply", "\n\n".join(map(str, material.values())))
        conversation = Conversation.single(str(material.get("question", "")), str(reply))
        return _as_answer(await self._read(Case(task, conversation, material)))

    async def _read(self, case: Case) -> Reading:
        try:
            reading = await self._setup.judge.read(case)
        except Unread as why:
            self.unread.append(str(why))
            raise
        if reading not in self.readings:
            self.readings.append(reading)
        return reading

    async def similarity(self, first: str, second: str, *, bertscore: bool = False) -> float | None:
        """Return how alike two texts are, by the `similarity` model, or None if none is set.

        The reference is `first`. Never score by it.
        """
        measure = self._setup.similarity
        return await measure(first, second, bertscore) if measure else None

    # Evidence

    def record(self, answer: Answer) -> Answer:
        """Count an answer of the model's. A judge's reading is kept without this."""
        if not answer.by_judge:
            self.answers.append(answer)
        if name := answer.exchange.reply.served_model:
            self._setup.served.add(name)
        return answer

    def broke(
        self, answer: Answer, why: str, *, faults: Iterable[str] = (), advised: str = ""
    ) -> None:
        """Mark the turn at which the conversation went wrong. Reports show it up to there.

        An acceptance covers a miss with these `faults` or fewer. They must hold no reply text.
        """
        self.breaks.append((answer, why))
        self.faults.update(dict.fromkeys(faults, advised))

    def note(self, **values: float | str | None) -> None:
        """Keep values of this item for the gate's `details`."""
        for name, value in values.items():
            if value is not None:
                self.noted[name] = value if isinstance(value, str) else rounded(value)

    # What to ask about this item

    def draw(
        self,
        space: Space,
        size: int = 0,
        *,
        salt: object = None,
        where: Callable[[Any], bool] | None = None,
    ) -> Any:
        """Return this item's value from the space's pool. Another `salt` gives another draw."""
        pool: Sequence[Any] = self._setup.pools.get(space, size)
        if where:
            pool = [value for value in pool if where(value)]
        if not pool:
            raise UsageError(f"The space {space.name!r} has no value for item {self.item.id}.")
        return pool[int(digest(self._setup.seed, self.item.hash, space.name, salt), 16) % len(pool)]

    def script(
        self, space: Space, size: int = 0, where: Callable[[Any], bool] | None = None
    ) -> Any:
        """Draw the user's side of a conversation. A failure's example shrinks it."""
        if space not in self.scripts:
            self.scripts[space] = self.draw(space, size, where=where)
        return self.scripts[space]

    def pick(self, among: Sequence[Any], salt: object = None) -> Any:
        """Pick one of a few values, such as the wrong options, always the same for this item."""
        return among[self.draw(SLOTS, len(among), salt=salt)]

    def right_at(self, slot: int) -> View:
        """Return a view with the options in a drawn order that has the right one in this slot.

        In its own slot that is the plain question, so one set of calls serves several checks.
        """
        item = self.item
        if slot == item.key:
            return plain(item)
        order = self.draw(
            ORDERS, len(item.options), salt=slot, where=lambda order: order[slot] == item.key
        )
        return View(item, order)

    def examples(self, number: int) -> tuple[Question, ...]:
        if len(self._setup.examples) < number:
            raise NotApplicable(f"it needs {number} worked examples that are not tested items")
        return tuple(self._setup.examples[:number])

    def group(self, size: int) -> tuple[int, Sequence[Item]]:
        """Split the sample into groups of `size`. Return this item's group: number and members."""
        number = self._setup.places[self.item.hash] // size
        return number, self._setup.items[number * size : (number + 1) * size]


async def play(ask: Ask, probe: Callable[[Any, Ask], Awaitable[T]]) -> T:
    """Run the probe, and restart it whenever an app's session cannot go on."""
    if not ask.is_app:
        return await probe(ask.item, ask)
    before, shared = vars(ask).copy(), ask._setup.shared
    while True:
        vars(ask).update({k: copy(v) for k, v in before.items() if type(v) in (list, dict)})
        try:
            return await probe(ask.item, ask)
        except StartAgain:
            ask._attempt = ask._attempt.next()
            for name in [name for name, work in shared.items() if _must_start_again(work)]:
                del shared[name]


async def together(pending: Iterable[Awaitable[T]]) -> list[T]:
    """Await several asks at once, and return their results in order."""
    tasks = [asyncio.ensure_future(each) for each in pending]
    try:
        return list(await asyncio.gather(*tasks))
    except StartAgain:
        # The others end first, so that none runs on into the probe's next attempt.
        await asyncio.wait(tasks)
        raise


def _must_start_again(work: asyncio.Future[Any]) -> bool:
    return work.done() and not work.cancelled() and isinstance(work.exception(), StartAgain)


def _clarified(first: Answer, again: Answer) -> Answer:
    """Return the first reply with the choice from the follow-up turn, if that one is usable."""
    return first if again.unusable else replace(again, exchange=first.exchange, asked_again=True)


def _as_answer(reading: Reading) -> Answer:
    exchange = Exchange("", reading.by, Request((), 0), Reply(reading.quote))
    return Answer(exchange, "the judge", read_as=str(reading), meaning=reading.label, by_judge=True)


def rounded(value: float) -> float:
    """Round a score, so that it is short in a snapshot and reads back as the same number."""
    return int(value) if value == int(value) else round(float(value), 4)


def _describe_slot(view: View) -> str:
    if (key := view.item.key) is None or key not in view.order:
        return "right option removed"
    return f"right at {ascii_uppercase[view.order.index(key)]}"
