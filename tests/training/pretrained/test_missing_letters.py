"""Letters that an encoder's vocabulary lacks."""

from collections import Counter

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from treewright.training.pretrained.missing_letters import add_missing_letters

SUBWORDS = ["<s>", "</s>", "<unk>", "▁", "a", "b", *"一二三四五六"]


@pytest.fixture
def tokenizer():
    tokenizer = Tokenizer(models.Unigram([(subword, -1.0) for subword in SUBWORDS], unk_id=2))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.BertProcessing(("</s>", 1), ("<s>", 0))
    return tokenizer


def test_add_missing_letters_replaces_only_unused_letters_of_other_scripts(tokenizer):
    extended_tokenizer = add_missing_letters(tokenizer, Counter({"ⲁⲩ": 5, "一": 1}))
    assert extended_tokenizer.encode("ⲁⲩⲀ一ab").ids == [0, 3, 8, 10, 7, 6, 4, 5, 1]


@pytest.mark.parametrize("form_counts", [{"ab": 1000, "ⲁ": 1}, {"ⲁⲃⲅⲇ": 1}])
def test_add_missing_letters_rare_or_too_many_letters_change_nothing(tokenizer, form_counts):
    assert add_missing_letters(tokenizer, Counter(form_counts)) is tokenizer
