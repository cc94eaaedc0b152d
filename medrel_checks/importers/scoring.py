"""Scoring logs into each model's answers, and naming the samples that score differently."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from math import isclose
from statistics import fmean
from string import ascii_uppercase

from medrel_checks.answers import is_refusal, read_choice, visible
from medrel_checks.errors import UsageError
from medrel_checks.gates.outcome import BLOCKED
from medrel_checks.importers.log import Log, Sample
from medrel_checks.importers.matching import Match, Matcher
from medrel_checks.importers.respondent import Respondent, nothing_imported
from medrel_checks.items import ItemSet, Question
from medrel_checks.text import counted, listed, one_line

_BROKEN_OFF = "the run stopped with an error in place of an answer"
_REPEATED = "Left out {}: a later sample asks the same item, and the last answer counts."


@dataclass(frozen=True)
class LogOptions:
    name: str | None = None
    tasks: tuple[str, ...] = ()
    scorer: str | None = None
    reread: bool = False


@dataclass(frozen=True)
class _Row:
    """A sample, and what became of it."""

    log: Log
    scorer: str
    sample: Sample
    notes: list[str]
    """Where that is not what the tool did. The samples that share a note are named at its `{}`."""
    item: Question | None = None
    answer: int | str = ""


def respondents_in_logs(
    logs: Sequence[Log], item_set: ItemSet, options: LogOptions
) -> list[Respondent]:
    """Return a respondent for each model and epoch. A model's tasks are joined."""
    matcher = Matcher(item_set)
    by_model: dict[str | None, list[_Row]] = defaultdict(list)
    passed_over, causes = [], []
    for log in _of_tasks(logs, options.tasks):
        found = zip(log.samples, matcher.match_all(log.samples), strict=True)
        # As wrong answers, the samples that a stop broke off would lower a baseline.
        matches = [_BROKEN_OFF if log.broke_off(sample) else match for sample, match in found]
        if any(isinstance(match, Match) for match in matches):
            scorer = _scorer(log, options)
            matched = zip(log.samples, matches, strict=True)
            by_model[log.model] += (_row(log, scorer, *pair, options.reread) for pair in matched)
        else:
            passed_over.append(log)
            causes.append(_why_no_match(log, matches, item_set))
    if not by_model:
        raise nothing_imported(causes)
    if options.name and len(by_model) > 1:
        models = listed([model or "one without a name" for model in by_model])
        raise UsageError(f"--name is for one model, and these logs have {models}.")
    return [
        trial
        for rows in by_model.values()
        for trial in _trials(rows, passed_over, item_set, options)
    ]


def _of_tasks(logs: Sequence[Log], patterns: Sequence[str]) -> Sequence[Log]:
    tasks = list(dict.fromkeys(log.task for log in logs))
    for pattern in patterns:
        if not any(fnmatchcase(task, pattern) for task in tasks):
            raise UsageError(f"--task {pattern!r} matches none of: {listed(tasks)}.")
    return [log for log in logs if any(fnmatchcase(log.task, p) for p in patterns or "*")]


def _why_no_match(log: Log, matches: Sequence[Match | str], item_set: ItemSet) -> str:
    name = one_line(log.path.name)
    if not matches:
        return f"{name} holds no samples. It ended early, or was written with --no-log-samples."
    ((cause, times),) = Counter(matches).most_common(1)
    return (
        f"{name}: none of its {counted(len(matches), 'sample')} answers a multiple-choice item of "
        f"{item_set.name}. For {times:,}, {cause}."
    )


def _scorer(log: Log, options: LogOptions) -> str:
    """Choose the scorer whose answers are taken."""
    if options.scorer in log.scorers:
        return str(options.scorer)
    if not options.scorer and (log.usual_scorer or len(log.scorers) < 2 or options.reread):
        return log.usual_scorer or next(iter(log.scorers), "")
    choices = listed([f"{name} ({_accuracy(log, name)})" for name in log.scorers]) or "none"
    if options.scorer:
        raise UsageError(f"{log.path} has no scorer or filter {options.scorer!r}, but {choices}.")
    raise UsageError(
        f"{log.path} was scored in several ways: {choices}. Choose one with --scorer, "
        "or have the replies read afresh with --reread."
    )


def _accuracy(log: Log, scorer: str) -> str:
    marks = [mark for sample in log.samples if (mark := sample.score(scorer).mark) is not None]
    return f"{fmean(marks):.1%}" if marks else "no accuracy"


def _row(log: Log, scorer: str, sample: Sample, match: Match | str, reread: bool) -> _Row:
    if isinstance(match, str):
        return _Row(log, scorer, sample, [f"Left out {{}}: {match}."])
    notes, score, key = [], sample.score(scorer), match.item.answer
    if match.added:
        notes.append("Matched {} by a part: the set's question stands within a longer text.")
    option = match.option(score.answer, as_shown=score.as_shown)
    if sample.reply is not None and (reread or scorer not in sample.scores):
        # A letter in a reply means nothing without the list that the model saw.
        if match.shown or not match.labels:
            option = _option_in(sample.reply, match)
        elif reread and not sample.fault:
            notes.append("Did not reread {}: the prompt shows no labelled list of the options.")
    answer = _unusable(sample) if option is None or sample.fault in BLOCKED else option
    if score.mark != (answer == key) or match.option(sample.target) not in (None, key):
        notes.append(f"Scored {{}} differently: {log.tool} has another mark or key, or no mark.")
    return _Row(log, scorer, sample, notes, match.item, answer)


def _option_in(reply: str, match: Match) -> int | None:
    options = match.item.options
    shown = match.shown or dict(zip(ascii_uppercase, range(len(options)), strict=False))
    label = read_choice(reply, {name: options[at] for name, at in shown.items()})
    return shown[label] if label else None


def _unusable(sample: Sample) -> str:
    """Classify a reply that gives no option."""
    if sample.fault or not visible(sample.reply or ""):
        return sample.fault or "empty"
    return "refused" if is_refusal(sample.reply or "") else "unreadable"


def _trials(
    rows: Sequence[_Row], passed_over: Sequence[Log], item_set: ItemSet, options: LogOptions
) -> Iterator[Respondent]:
    """Yield one model's answers, epoch by epoch."""
    model = rows[0].log.model
    if not (name := options.name or model):
        raise UsageError(
            f"{rows[0].log.path} does not say which model answered, and lm-eval's "
            "results_DATE.json is not beside it. Give --name."
        )
    # A task that stopped before its first answer is still a missing part, unless it was redone.
    done = {row.log.task for row in rows}
    undone = (log for log in passed_over if log.model == model and log.task not in done)
    unanswered = [log for log in undone if all(map(log.broke_off, log.samples))]
    several = any(row.log.epochs > 1 for row in rows)
    for epoch in sorted({row.sample.epoch for row in rows if row.item}):
        own = [row for row in rows if row.sample.epoch == epoch]
        logs = list({row.log.path: row.log for row in own}.values())
        last = _last_of_each_item(own, item_set)
        answers = [(row.item, row.answer) for row in last.values() if row.item]
        accuracy = fmean(answer == item.key for item, answer in answers)
        notes = [*_tools_accuracy(own, logs, accuracy), *_differences(own, last, logs)]
        if unasked := len({item.hash for item in item_set.items} - last.keys()):
            items = counted(unasked, "item")
            notes.append(f"The log has no sample for {items} of {item_set.name}.")
        if passed_over:
            samples = counted(sum(len(log.samples) for log in passed_over), "sample")
            notes.append(
                f"Passed over {counted(len(passed_over), 'log')} with {samples}, and no answer to "
                f"{item_set.name}: {listed([log.path.name for log in passed_over])}."
            )
        stops = [log.stopped for log in (*logs, *unanswered) if log.stopped]
        yield Respondent(
            name=f"{name}-trial-{epoch}" if several else name,
            answers=answers,
            source=listed([log.path.name for log in logs]),
            notes=tuple(notes),
            stopped=one_line(" ".join(stops)) or None,
            started=min((log.started.astimezone() for log in logs if log.started), default=None),
        )


def _last_of_each_item(rows: Sequence[_Row], item_set: ItemSet) -> dict[str, _Row]:
    """Return each item's last row, by hash. Logs may share only questions that the set repeats."""
    copies = Counter(item.hash for item in item_set.items)
    askers = defaultdict(set)
    last: dict[str, _Row] = {}
    for row in rows:
        if not (item := row.item):
            continue
        askers[item.hash].add(row.log.path)
        before = last.get(item.hash, row).log
        again = before is not row.log and before.task == row.log.task
        if again or len(askers[item.hash]) > copies[item.hash]:
            raise UsageError(
                f"Both {before.path} (task {before.task}) and {row.log.path} (task "
                f"{row.log.task}) hold the same model's answer to item {item.id}. "
                + ("Name one file." if again else "Name one file, or choose with --task.")
            )
        last[item.hash] = row
    return last


def _tools_accuracy(rows: Sequence[_Row], logs: Sequence[Log], ours: float) -> Iterator[str]:
    tool = " and ".join(dict.fromkeys(log.tool for log in logs))
    scorers = list(dict.fromkeys(row.scorer for row in rows))
    marks = [mark for row in rows if (mark := row.sample.score(row.scorer).mark) is not None]
    if not marks:
        yield f"{tool} marked no sample as right or wrong, so it has no accuracy to compare with."
        return
    theirs = fmean(marks)
    yield (
        f"{tool} scored {theirs:.1%} of {counted(len(marks), 'sample')} "
        f"({listed([log.task for log in logs])}; {listed(scorers)})"
        + (", as here." if isclose(theirs, ours) else f", and here it is {ours:.1%}.")
    )
    reported = logs[0].reported.get(scorers[0]) if len(logs) == 1 else None
    if reported is not None and logs[0].epochs > 1:
        yield f"Over all {logs[0].epochs} epochs, {tool} reports {reported:.1%}."
    elif reported is not None and not isclose(reported, theirs, abs_tol=1e-6):
        yield f"Warning: the total that {tool} reports, {reported:.1%}, is not that of its samples."


def _differences(rows: Sequence[_Row], last: dict[str, _Row], logs: Sequence[Log]) -> Iterator[str]:
    """Yield each note once, with the number and the ids of its samples."""
    ids = defaultdict(list)
    for row in rows:
        replaced = row.item and last[row.item.hash] is not row
        for note in [_REPEATED] if replaced else row.notes:
            ids[note].append(f"{row.log.task} {row.sample.id}" if logs[1:] else row.sample.id)
    for note, samples in sorted(ids.items()):
        yield note.format(f"{counted(len(samples), 'sample')} ({listed(samples)})")
