"""The results of a run's jobs, gathered from any process and in any order."""

from collections import defaultdict
from dataclasses import replace

from medrel_checks.drift.snapshot import Snapshot, served_as
from medrel_checks.gates.ids import JobId
from medrel_checks.gates.result import Result, Unmeasured
from medrel_checks.run.jobs import rank
from medrel_checks.run.measure import Measured


class Results:
    def __init__(self) -> None:
        self.served: dict[str, set[str]] = defaultdict(set)
        """By model, the names under which its server gave the replies that were scored."""
        self.judge_tasks: set[str] = set()
        """The judge's tasks that the verdicts rest on."""
        self._entries: dict[JobId, Result | Unmeasured] = {}
        self._snapshots: dict[JobId, Snapshot] = {}
        self._best_ranks: dict[JobId, tuple[int, str, bool, str]] = {}

    @property
    def entries(self) -> list[Result | Unmeasured]:
        return [self._entries[job] for job in sorted(self._entries, key=_sort_key)]

    @property
    def gates(self) -> list[Result]:
        return [entry for entry in self.entries if isinstance(entry, Result)]

    @property
    def unmeasured(self) -> list[Unmeasured]:
        return [entry for entry in self.entries if isinstance(entry, Unmeasured)]

    @property
    def snapshots(self) -> list[Snapshot]:
        return [self._snapshots[gate] for gate in sorted(self._snapshots, key=_sort_key)]

    @property
    def red(self) -> bool:
        return any(result.red for result in self.gates)

    def add(self, entry: Measured | Unmeasured) -> None:
        verdict = entry.result if isinstance(entry, Measured) else entry
        known = self._entries.get(verdict.job_id)
        # Two tests may require one job, and the later must not hide a failure of the earlier.
        if not (known.red if isinstance(known, Result) else known and not known.skipped):
            self._entries[verdict.job_id] = verdict
        if isinstance(entry, Measured):
            self.judge_tasks.update(entry.judge_tasks)
            self.served[verdict.model].update(entry.snapshot.header.served_models)
            self._merge(entry.snapshot, rank(verdict))

    def _merge(self, snapshot: Snapshot, place: tuple[int, str, bool, str]) -> None:
        """Merge the snapshots of a gate and its drift gates into one, of all the items asked."""
        gate, new = snapshot.header.job_id, snapshot.header
        kept = self._snapshots.setdefault(gate, snapshot)
        best_rank = self._best_ranks.setdefault(gate, place)
        self._best_ranks[gate] = min(place, best_rank)
        same_pools = all(new.pools.get(name, p) == p for name, p in kept.header.pools.items())
        if same_pools and new.seed == kept.header.seed:
            # Keep each item's fullest outcome, as one of the jobs may have asked it again.
            both = [*kept.outcomes, *snapshot.outcomes]
            both.sort(key=lambda outcome: (bool(outcome.second_score), len(outcome.noted)))
            outcomes = tuple({outcome.hash: outcome for outcome in both}.values())
            header = replace(kept.header, served_models=served_as([kept, snapshot]))
            self._snapshots[gate] = Snapshot(header, outcomes)
        elif place < best_rank:
            # The parent gate's wins, whichever ends first: a drift gate asks only common items.
            self._snapshots[gate] = snapshot


def _sort_key(gate: JobId) -> tuple[object, ...]:
    """Return a key for an order that does not depend on which worker finished first."""
    return gate.model, gate.items, gate.prompt, rank(gate)
