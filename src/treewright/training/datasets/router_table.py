"""Build the table that separates a fine-tuned network's languages from those of its parent model.

The parent's training text is not available, so its languages are represented by its lookup tables.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from math import log

import numpy as np

from treewright.model_format.directory import Tables
from treewright.model_format.manifest import RouterTable, hash_form
from treewright.runtime.features.language_router import NGRAM_PREFIX, find_words, iter_ngrams
from treewright.training.datasets.corpus import Corpus, sample_items

# The fraction of the running words of a parent's language that its lookup table lacks, and that it has but
# the training text lacks.
_PARENT_UNLISTED_RATE = 0.08
_PARENT_ONLY_RATE = 0.2
# The weight of a word that only the training text has is this plus the logarithm of its count.
_OWN_WORD_WEIGHT = 2.0
_MAX_WORD_WEIGHT = 6.0
# Nearly every word of a tiny training text occurs once, so these limits protect the parent's languages.
_MAX_PARENT_WORD_WEIGHT = -0.4
_MAX_UNLISTED_WORD_WEIGHT = 1.2
# The fraction of that weight that remains if a parent's language other than the closest also has the word.
_DISTANT_LANGUAGE_FACTOR = 0.3
_NGRAM_PSEUDOCOUNT = 1.0
_NGRAM_WEIGHT_FACTOR = 0.15  # Overlapping n-grams are not independent evidence.
_MAX_NGRAM_SAMPLE_WORD_COUNT = 10_000  # per language
_EXCLUDED_UPOS = ("PROPN", "X")  # Treebanks give these tags to the words of foreign names and quotations.


def build_router_table(
    corpora: list[Corpus], own_tables: Mapping[str, Tables], parent_tables: Mapping[str, Tables]
) -> RouterTable:
    """Return the table for the text of `corpora`.

    `own_tables` and `parent_tables` map each language of the network, and each that its parent model parses,
    to the tables that list its words.
    """
    word_counts: Counter[str] = Counter()
    for corpus in corpora:
        token_counts = Counter(token for sentence in corpus.sentences for token in sentence.text.split())
        for token, count in token_counts.items():
            word_counts.update(dict.fromkeys(find_words(token), count))
    counts_by_hash = Counter({hash_form(word): count for word, count in word_counts.items()})
    own_words = set(word_counts)
    for lang, tables in own_tables.items():
        words, hashes = _collect_words(tables, lang)
        own_words |= words
        counts_by_hash.update(hashes - counts_by_hash.keys())
    parent_vocabularies = [_collect_words(tables, lang) for lang, tables in parent_tables.items()]
    weights = _compute_ngram_weights(own_words, [words for words, _ in parent_vocabularies])
    # The words that occur once estimate how often new text has a word that the training text lacks.
    new_hashes = {hash_value for hash_value in map(hash_form, word_counts) if counts_by_hash[hash_value] == 1}

    def compute_log_ratio(hashes: set[int], parent_rate: float) -> float:
        return log((len(hashes) + 1) / (word_counts.total() + 2) / parent_rate)

    # A word of several parent languages gets the weight for the closest one, which is applied last.
    parent_hash_sets = sorted(
        (hashes for _, hashes in parent_vocabularies), key=lambda hashes: len(hashes & new_hashes)
    )
    weights |= {hash_value: _compute_own_word_weight(count) for hash_value, count in counts_by_hash.items()}
    for hashes in parent_hash_sets:
        ratio = compute_log_ratio(hashes & new_hashes, _PARENT_ONLY_RATE)
        weight = min(max(ratio, -_MAX_WORD_WEIGHT), _MAX_PARENT_WORD_WEIGHT)
        weights |= dict.fromkeys(hashes - counts_by_hash.keys(), weight)
        factor = 0 if hashes is parent_hash_sets[-1] else _DISTANT_LANGUAGE_FACTOR
        weights |= {
            hash_value: factor * _compute_own_word_weight(counts_by_hash[hash_value])
            for hash_value in hashes & counts_by_hash.keys()
        }
    unlisted_weight = compute_log_ratio(new_hashes.difference(*parent_hash_sets), _PARENT_UNLISTED_RATE)
    sorted_hashes = sorted(weights)
    return RouterTable(
        hashes=np.array(sorted_hashes, "<u4").tobytes(),
        weights=np.array([weights[hash_value] for hash_value in sorted_hashes], "<f2").tobytes(),
        unlisted_word_weight=round(min(unlisted_weight, _MAX_UNLISTED_WORD_WEIGHT), 3),
    )


def _compute_own_word_weight(count: int) -> float:
    return min(_OWN_WORD_WEIGHT + log(count), _MAX_WORD_WEIGHT)


def _collect_words(tables: Tables, lang: str) -> tuple[set[str], set[int]]:
    """Return the words that the tables have as text, and the hashes of those and of all other words."""
    forms = set(tables.multiword.tokens)
    hashes: set[int] = set()
    for upos, lemma_by_form in tables.lemmas.get_known_lemmas(lang).items():
        if upos not in _EXCLUDED_UPOS:
            forms.update(lemma_by_form, lemma_by_form.values())
            hashes |= tables.lemmas.get_identity_hashes(lang, upos)
    words = {word for form in forms for word in find_words(form)}
    return words, hashes.union(map(hash_form, words))


def _compute_ngram_weights(own_words: set[str], parent_vocabularies: list[set[str]]) -> dict[int, float]:
    """Compare each n-gram's count in `own_words` with its expected count in the closest parent language."""
    own_counts = _count_ngrams(own_words)
    expected_counts: dict[str, float] = {}
    for counts in map(_count_ngrams, parent_vocabularies):
        scale = own_counts.total() / max(counts.total(), 1)
        for ngram, count in counts.items():
            expected_counts[ngram] = max(expected_counts.get(ngram, 0), scale * count)
    return {
        hash_form(NGRAM_PREFIX + ngram): _NGRAM_WEIGHT_FACTOR
        * log((own_counts[ngram] + _NGRAM_PSEUDOCOUNT) / (expected_counts.get(ngram, 0) + _NGRAM_PSEUDOCOUNT))
        for ngram in sorted(own_counts.keys() | expected_counts.keys())
    }


def _count_ngrams(words: Iterable[str]) -> Counter[str]:
    sample = sample_items(sorted(words), _MAX_NGRAM_SAMPLE_WORD_COUNT)
    return Counter(ngram for word in sample for ngram in iter_ngrams(word))
