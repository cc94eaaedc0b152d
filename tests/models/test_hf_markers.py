import pytest

from medrel_checks.answers import visible


def test_special_tokens_around_reasoning_stay_and_others_go():
    transformers = pytest.importorskip("transformers")
    from tokenizers import Tokenizer, models

    from medrel_checks.models.hf.generation import decode

    words = Tokenizer(models.WordLevel({"A": 0, "B": 1}, unk_token="A"))
    words.add_special_tokens(["[THINK]", "[/THINK]", "<pad>"])
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words)
    assert visible(decode(tokenizer, [2, 0])) == ""
    assert visible(decode(tokenizer, [2, 0, 3, 1, 4])) == "B"
