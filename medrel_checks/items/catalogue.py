"""The sets that have a name: bundled ones, and public ones pinned in `sources.tsv`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from medrel_checks.items import public_scenarios as public
from medrel_checks.items.item import ItemSet


@dataclass(frozen=True)
class Source:
    file: str
    """Where the file lies in a mirror and in the cache."""
    url: str
    sha256: str


@dataclass(frozen=True)
class Entry:
    public_name: str
    split: str
    files: tuple[str, ...]
    native: Callable[[public.Cells], public.Native] | None = None
    """Turns a row into the native fields, where its own columns do not explain themselves."""


_MMLU = {
    subject: f"mmlu/{subject.replace('-', '_')}_test.csv"
    for subject in (
        "anatomy",
        "clinical-knowledge",
        "college-biology",
        "college-medicine",
        "medical-genetics",
        "professional-medicine",
    )
}
_ACI_BENCH = tuple(
    f"aci-bench/{name}.csv"
    for name in ("clinicalnlp_taskB_test1", "clinicalnlp_taskC_test2", "clef_taskC_test3")
)

BUNDLED = (
    "starter",
    "starter-examples",
    "starter-yesno",
    "starter-patients",
    "starter-medicines",
    "starter-doses",
    "starter-transcripts",
)

CATALOGUE = {
    "medqa": Entry("MedQA (USMLE)", "test", ("medqa/test-4-options.jsonl",)),
    "medqa-5": Entry("MedQA (USMLE)", "test", ("medqa/test-5-options.jsonl",)),
    "medqa-dev": Entry("MedQA (USMLE)", "validation", ("medqa/dev-4-options.json",)),
    "medqa-open": Entry("OpenMedQA", "test", ("medqa/test-open-ended.json",)),
    "medqa-rated": Entry("MedQA (USMLE)", "test", ("medqa/clinician-ratings.csv",)),
    **{
        f"mmlu-{subject}": Entry(f"MMLU ({subject.replace('-', ' ')})", "test", (file,))
        for subject, file in _MMLU.items()
    },
    "mmlu-medical": Entry("MMLU", "test", tuple(_MMLU.values())),
    "medmcqa": Entry("MedMCQA", "validation", ("medmcqa/dev.json",)),
    "pubmedqa": Entry("PubMedQA", "labelled (PQA-L)", ("pubmedqa/ori_pqal.json",)),
    "medxpertqa": Entry("MedXpertQA (Text)", "test", ("medxpertqa/sample.jsonl",)),
    "radonc": Entry("Radiation Oncology NLP Database", "test", ("radonc/physics-100.csv",)),
    **{
        f"trec-{year}": Entry(
            f"TREC {year} Health Misinformation", "test", (f"trec-hm/misinfo-{year}-topics.xml",)
        )
        for year in (2020, 2021, 2022)
    },
    "kqa": Entry("K-QA", "test", ("kqa/questions_w_answers.jsonl",), public.kqa),
    "triage-levine": Entry(
        "Levine et al. triage vignettes",
        "test",
        ("triage-levine/vignettes-2020.tsv",),
        public.levine,
    ),
    "triage-ramaswamy": Entry(
        "Ramaswamy et al. triage vignettes",
        "test",
        ("triage-ramaswamy/canonical_singleturn_vignettes.json",),
        public.ramaswamy,
    ),
    "triage-fraile": Entry(
        "Fraile triage vignettes", "test", ("triage-fraile/vignettes.json",), public.fraile
    ),
    "aci-bench": Entry("ACI-Bench", "test", _ACI_BENCH, public.aci_bench),
}


@cache
def sources() -> dict[str, Source]:
    lines = Path(__file__).with_name("sources.tsv").read_text(encoding="utf-8").splitlines()
    return {source.file: source for source in (Source(*line.split("\t")) for line in lines[1:])}


def entry_with_hash(sha256: str) -> Entry | None:
    """The catalogue's entry for a file that the user gave by path, if it is one of ours."""
    files = tuple(source.file for source in sources().values() if source.sha256 == sha256)
    for entry in CATALOGUE.values():
        if entry.files == files or (entry.native and set(files) & set(entry.files)):
            return entry
    return None


def examples_for(item_set: ItemSet) -> str:
    """The name of the set that supplies worked examples, never the tested set itself."""
    is_medqa = item_set.source in CATALOGUE and item_set.source.startswith("medqa")
    return "medqa-dev" if is_medqa and item_set.source != "medqa-dev" else "starter-examples"
