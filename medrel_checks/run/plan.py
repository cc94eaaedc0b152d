"""Everything that a run will use, loaded and checked before anything is asked."""

import codecs
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from medrel_checks.drift.baseline import Baseline, how_to_record, mixture_warning
from medrel_checks.drift.extension import BaselineExtension
from medrel_checks.drift.keys import rescored
from medrel_checks.drift.paired import counterpart
from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.engine import Allowance, Store
from medrel_checks.errors import UsageError
from medrel_checks.files import check_writable
from medrel_checks.gates.ids import Against, GateId, JobId
from medrel_checks.items import ItemSet, Question, examples_for, load_items
from medrel_checks.models import ModelSpec, preflight, price_of, resolve
from medrel_checks.models.fingerprint import fingerprint
from medrel_checks.models.function import import_model, takes
from medrel_checks.prompts import Prompt, load_prompt
from medrel_checks.readings.rulings import FILE, Rulings, StoredRulings, read_rulings
from medrel_checks.run.archive import (
    STORE,
    Manifest,
    baseline_folder,
    find_archive,
    is_reference,
    of_one_model,
    read_archive,
    record_command,
)
from medrel_checks.run.reuse import find_run, reused_build
from medrel_checks.run.settings import Settings, from_root, load_settings

Named = TypeVar("Named", ItemSet, Prompt)
_bundled = cache(load_items)


@dataclass(frozen=True)
class Plan:
    """The inputs of a run, as plain data: the controller makes it, and xdist workers get copies."""

    settings: Settings
    models: dict[str, ModelSpec]
    judge: ModelSpec | None
    """None where each model judges itself."""
    item_sets: dict[str, ItemSet]
    prompts: dict[str, Prompt]
    seed: int
    reused: Path | None
    baseline: Baseline | None
    command: str
    """How the user starts a run: `pytest` or `medrel check`."""
    update: bool = False
    """Whether --snapshot-update is given."""
    reference: Baseline | None = None
    fingerprints: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each model that the run may call, by its name."""
    rulings: StoredRulings = field(default_factory=Rulings)
    named: tuple[str, ...] = ()
    """The markers and gates that the user has asked for by name."""

    @property
    def specs(self) -> list[ModelSpec]:
        """Every model that the run may call."""
        judge = {self.judge.name: self.judge} if self.judge else {}
        return list((self.models | judge).values())

    @property
    def judge_name(self) -> str | None:
        return self.judge.name if self.judge else None

    def item_set(self, name: str) -> ItemSet:
        """Return one of the user's sets, or a bundled one that a gate brings along."""
        return self.item_sets.get(name) or _bundled(name)

    def examples(self, item_set: ItemSet) -> list[Question]:
        """Return the worked examples that are not among the tested items."""
        loaded = self.settings.load_items(self.settings.examples or examples_for(item_set))
        tested = {item.question for item in item_set.items}
        choices = (item for item in loaded.items if isinstance(item, Question) and item.wrong)
        return [item for item in choices if item.question not in tested]

    def prepare(self, store: Store) -> None:
        """Give a new run's store the reused replies, and say whose replies it will hold."""
        if self.reused:
            store.adopt(self.reused / STORE, offline=self.settings.offline)
        store.identify(self.fingerprints)
        for spec in self.models.values():
            if spec.takes:
                store.remember(f"takes/{spec.name}", spec.takes)

    @property
    def recording(self) -> bool:
        return bool(self.baseline and self.baseline.update)

    @property
    def compared(self) -> Baseline | None:
        """The baseline, unless it is being recorded."""
        return None if self.recording else self.baseline

    @property
    def comparisons(self) -> dict[Against, Baseline]:
        both: dict[Against, Baseline | None] = {
            "baseline": self.compared,
            "reference": self.reference,
        }
        return {against: baseline for against, baseline in both.items() if baseline}

    @property
    def baselines(self) -> list[Baseline]:
        """The baseline, even one that is being recorded, and the reference."""
        return [each for each in (self.baseline, self.reference) if each]

    @property
    def recorded_gates(self) -> set[str]:
        return {snapshot.header.gate for each in self.baselines for snapshot in each.snapshots}

    def snapshot_for(self, job: JobId) -> Snapshot | None:
        """Return the snapshot that a drift gate is compared with, or a gate's in the baseline."""
        if not (compared := self.comparisons.get(job.against or "baseline")):
            return None
        hashes = {item.hash for item in self.item_set(job.items).items}
        return counterpart(compared.snapshots, job.parent, job.prompt, hashes)

    def how_to_record(self, drift: GateId) -> str:
        """Return the advice on recording again what a drift gate is compared with."""
        pinned = "--reference '' " if drift.against == "reference" else ""
        name = self.comparisons[drift.against or "baseline"].name
        return how_to_record(name, self.command, f"{pinned}-m {drift.check} ")

    @property
    def allowance(self) -> Allowance:
        s = self.settings
        return Allowance(s.concurrency, s.rpm, s.max_calls, s.max_cost, s.patience)

    @property
    def extension(self) -> type[BaselineExtension]:
        s = self.settings
        return BaselineExtension.with_limits(s.limits, s.waivers, s.strict)


def make_plan(
    settings: Settings,
    model_names: Sequence[str],
    command: str,
    *,
    update: bool = False,
    in_process: Mapping[str, object] = {},
    named: Iterable[str] = (),
) -> Plan:
    """Load and validate the inputs of a run. `in_process` has the models given as objects."""
    models = {
        name: ModelSpec(name=name, model=f"py:{name}")
        if name in in_process
        else resolve(name, settings.models, settings.endpoint)
        for name in model_names
    }
    for spec in models.values():
        _check_model(spec, settings, in_process)
    if settings.similarity:
        preflight(resolve(f"hf:{settings.similarity}", {}, None))

    # One in the settings file waits there for the next update.
    recording = update and settings.baseline
    if settings.note and not recording and settings.note != load_settings().note:
        raise UsageError(
            "--note is kept in the baseline that a run records, and this run records none. "
            "Add --baseline NAME --snapshot-update, or leave it out."
        )
    baseline = _load_baseline(settings.baseline, settings, len(models), command, update=update)
    reference = _load_baseline(settings.reference, settings, len(models), command, update=False)
    compared = _defaults_from(baseline if baseline and baseline.snapshots else reference)

    @cache
    def spec_of(name: str) -> ModelSpec:
        return models.get(name) or resolve(name, settings.models, settings.endpoint)

    @cache
    def fingerprint_of(name: str) -> str:
        return fingerprint(spec_of(name), in_process.get(name))

    def judge_name_for(run: Manifest) -> str | None:
        return settings.judge or run.judge or compared.judge

    def fingerprints(run: Manifest) -> dict[str, str]:
        return {name: fingerprint_of(name) for name in [*models, judge_name_for(run)] if name}

    reused, earlier = None, compared
    if settings.reuse:
        reused, earlier = find_run(settings, list(models), fingerprints)
        build = reused_build(reused, earlier, settings.build)
        settings = settings.model_copy(update={"build": build})
    elif settings.offline:
        raise UsageError("--offline asks nothing, so it needs replies: add --reuse RUN.")

    def with_signature(spec: ModelSpec) -> ModelSpec:
        found = _takes(spec, in_process.get(spec.name), reused if settings.offline else None)
        return spec.model_copy(update={"takes": found})

    models = {name: with_signature(spec) for name, spec in models.items()}
    judge = None
    if name := judge_name_for(earlier):
        _check_model(spec_of(name), settings, in_process)
        if (judge := with_signature(spec_of(name))).is_app:
            raise UsageError(f"{name} is an app, which is never sent a judge's question.")
    items = _sources(settings.items, earlier.items, "starter", settings.root)
    prompts = _sources(settings.prompt, earlier.prompts, "direct", settings.root)
    item_sets = _by_name("--items", map(settings.load_items, items))
    baseline = baseline and _rescore(item_sets, baseline)
    reference = reference and _rescore(item_sets, reference)
    system = _system(settings)
    return Plan(
        settings,
        models,
        judge,
        item_sets,
        _by_name("--prompt", (load_prompt(source, system) for source in prompts)),
        earlier.seed if settings.seed is None else settings.seed,
        reused,
        baseline,
        command,
        update,
        reference,
        fingerprints={} if settings.offline else fingerprints(earlier),
        rulings=read_rulings(settings.root / FILE),
        named=tuple(sorted(named)),
    )


def _takes(spec: ModelSpec, model: object, offline: Path | None) -> tuple[str, ...]:
    """Return which of `session` and `tags` the model takes. An `offline` run imports nothing."""
    if model is None and offline:
        with Store(offline / STORE, read_only=True) as store:
            return tuple(store.recall(f"takes/{spec.name}") or ())
    return takes(import_model(spec) if model is None and spec.provider == "py" else model)


def _system(settings: Settings) -> str | None:
    text = settings.system
    if text and any(os.path.isfile(Path(home, text)) for home in (".", settings.root)):
        raise UsageError(
            f"The system prompt {text!r} is the name of a file. To send what the file holds, "
            "use --system-file, or `system_file` in the settings."
        )
    return _read_system(Path(settings.system_file)) if settings.system_file else text


def _read_system(path: Path) -> str:
    """Read the system prompt, with the same text and hash whichever editor saved it."""
    try:
        data = path.read_bytes()
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read the system prompt {path}: {error.strerror}.") from error
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        raise UsageError(f"The system prompt {path} is not UTF-8 text. Save it as UTF-8.")
    if not text.strip():
        raise UsageError(f"The system prompt {path} is empty. To send none, give --system ''.")
    return text.replace("\r\n", "\n").strip()


def _load_baseline(
    name: str | None, settings: Settings, models: int, command: str, *, update: bool
) -> Baseline | None:
    if not name:
        return None
    folder = baseline_folder(name, settings)
    if update:
        if models > 1:
            raise UsageError("--snapshot-update takes one --model: a baseline records one version.")
        return _baseline_to_update(name, folder, settings)
    archive = find_archive(name, settings, command)
    if archive is None:
        how = how_to_record(name, record_command(folder, settings, command))
        raise UsageError(f"No baseline {name!r} in {folder}. {how}")
    usable = tuple(snapshot for snapshot in of_one_model(archive).snapshots if snapshot.usable)
    if not usable:
        raise UsageError(f"{name} cannot be a baseline: too many of its replies were unusable.")
    if archive.mixed:
        raise UsageError(
            f"{name} cannot be a baseline: within that run the server answered as "
            f"{' and as '.join(archive.mixed)}. Use a run of one model."
        )
    notes = (*archive.contents.warnings, *mixture_warning(usable, f"the baseline {name}"))
    return replace(archive.as_baseline(name), snapshots=usable, notes=notes)


def _baseline_to_update(name: str, folder: Path, settings: Settings) -> Baseline:
    if is_reference(folder, settings):
        raise UsageError(
            f"{folder} is the reference, which --snapshot-update never writes. Record under "
            "another --baseline, or, to pin a new reference on purpose, add --reference ''."
        )
    if any(os.path.isfile(path) for path in (folder, *folder.parents)):
        raise UsageError(f"Cannot record a baseline in {folder}: a file is in the way.")
    try:
        earlier = read_archive(folder)
        if earlier and earlier.run:
            raise UsageError(f"{folder} is a run. To promote it: --baseline NAME --reuse {name}.")
        check_writable(folder)
    except OSError as error:
        raise UsageError(f"Cannot record a baseline in {folder}: {error.strerror}.") from error
    # A damaged file's header still says which items, prompt and seed the baseline is on.
    damage = earlier.contents.damage.values() if earlier else ()
    remains = (Snapshot(each.header, ()) for each in damage if each.header)
    return Baseline(name, (*(earlier.snapshots if earlier else ()), *remains), folder)


def _rescore(item_sets: Mapping[str, ItemSet], baseline: Baseline) -> Baseline:
    items = [item for item_set in item_sets.values() for item in item_set.items]
    snapshots, notes = rescored(baseline.snapshots, items, baseline.name)
    return replace(baseline, snapshots=snapshots, notes=(*baseline.notes, *notes))


def _defaults_from(baseline: Baseline | None) -> Manifest:
    """Return the items, prompts, seed and judge that a run takes from its baseline by default."""
    headers = [snapshot.header for snapshot in baseline.snapshots] if baseline else []
    return Manifest(
        items=tuple(dict.fromkeys(h.items_source for h in headers if h.items_source)),
        prompts=tuple(dict.fromkeys(h.prompt_source for h in headers if h.prompt_source)),
        seed=headers[0].seed if headers else 0,
        judge=next((header.judge for header in headers if header.judge), None),
    )


def _sources(given: list[str] | None, earlier: Iterable[str], usual: str, root: Path) -> list[str]:
    """Return the given sources, else the reused run's or the baseline's, else the default."""
    return list(dict.fromkeys(given or [from_root(each, root) for each in earlier] or [usual]))


def _check_model(spec: ModelSpec, settings: Settings, in_process: Collection[str]) -> None:
    if not settings.offline and spec.name not in in_process:
        preflight(spec)
    if settings.max_cost is not None and not settings.offline and price_of(spec) is None:
        raise UsageError(
            f"--max-cost needs a price, and none is known for {spec.name}. Set input_price and "
            "output_price for it under [models] in the settings, or use --max-calls."
        )


def _by_name(option: str, values: Iterable[Named]) -> dict[str, Named]:
    named: dict[str, Named] = {}
    for value in values:
        if value.name in named:
            raise UsageError(f"Two {option} would both be reported as {value.name!r}: rename one.")
        named[value.name] = value
    return named
