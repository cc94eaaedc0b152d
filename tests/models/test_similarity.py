import asyncio
import json

import pytest

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models.similarity import similarity
from tests.standins_extended import Versatile

pytestmark = pytest.mark.slow
torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
PAIRS = "cross-encoder/ms-marco-MiniLM-L6-v2"
REFERENCE = "Warfarin crosses the placenta."
NEAR, FAR = "In pregnancy, warfarin passes through the placenta to the fetus.", "The bus is late."


def measured(repo, *texts, **options):
    return asyncio.run(similarity(str(repo), *texts, **options))


def test_bertscore_matches_each_token_with_its_nearest():
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    model = transformers.AutoModel.from_pretrained(ENCODER)
    first, second = (
        model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].detach()
        for text in (REFERENCE, NEAR)
    )
    recall, precision = (
        sum(max(float(torch.cosine_similarity(x, y, dim=0)) for y in b) for x in a[1:-1])
        / (len(a) - 2)
        for a, b in ((first, second), (second, first))
    )
    near = measured(ENCODER, REFERENCE, NEAR, bertscore=True)
    assert near == pytest.approx(2 / (1 / recall + 1 / precision), abs=1e-5)
    assert measured(ENCODER, REFERENCE, FAR, bertscore=True) < near < 1
    assert [measured(ENCODER, REFERENCE, text, bertscore=True) for text in ("", " ")] == [0, 0]


def test_a_pair_scorer_reads_the_reference_first():
    tokenizer = transformers.AutoTokenizer.from_pretrained(PAIRS)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(PAIRS)
    theirs = model(**tokenizer(REFERENCE, NEAR, return_tensors="pt")).logits.item()
    assert measured(PAIRS, REFERENCE, NEAR) == pytest.approx(theirs, abs=1e-4)
    assert measured(PAIRS, NEAR, REFERENCE) != pytest.approx(theirs, abs=0.1)
    assert theirs > 1
    assert max(measured(PAIRS, REFERENCE, text) for text in (FAR, FAR * 300, "", "\ud800")) < -1
    assert measured(PAIRS, REFERENCE, NEAR, bertscore=True) is None


def test_a_pair_scorer_gives_figures_on_its_own_scale(project, starter):
    project.write("medrel.toml", f'similarity = "{PAIRS}"')
    run = project.measure(Versatile(starter), "contamination or explain", judge="j", max_items=20)
    explained = {f["label"]: f for f in run.gates["explain.consistent"]["figures"]}
    learned = explained["learned similarity"]
    assert 1 < learned["low"] < learned["value"] < learned["high"]
    assert "BERTScore" not in explained
    recited = run.gates["contamination.gap"]["figures"]
    assert next(f["value"] for f in recited if f["group"] == "learned similarity") < -1


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ({"model_type": "bleurt"}, "own code is never run"),
        ({"architectures": ["Own"], "auto_map": {"AutoModel": "own.Own"}}, "own code is never run"),
        ({"architectures": ["BertForSequenceClassification"], "num_labels": 3}, "into 3 classes"),
        ({"architectures": ["BertForSequenceClassification"], "num_labels": 1}, "no weights for"),
    ],
)
def test_a_checkpoint_that_cannot_score_says_why(tmp_path, written, cause):
    sizes = {"hidden_size": 12, "num_hidden_layers": 1, "intermediate_size": 4, "vocab_size": 9}
    transformers.BertModel(transformers.BertConfig(**sizes)).save_pretrained(tmp_path)
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | written))
    with pytest.raises(CouldNotMeasure, match=cause):
        measured(tmp_path, REFERENCE, NEAR)


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(CouldNotMeasure, match="Cannot load the similarity model"):
        measured(tmp_path, REFERENCE, NEAR)
