"""Recall of `check` on dev files in which 2% of the arcs are corrupted, with and without prompts."""

from argparse import Namespace
from collections import Counter
from random import Random

from common import create_argument_parser, get_treebank_path, print_table

import treewright
from treewright import Sentence
from treewright.document.tagsets import strip_subtype

DEFAULT_TREEBANKS = ("en_ewt", "pt_bosque", "bg_btb")
CORRUPTION_RATE = 0.02
REVIEW_RATE = 0.05
# Relations that annotators confuse. A corrupted label is another relation from one of its groups.
CONFUSABLE_RELATION_GROUPS = (
    "nsubj obj iobj obl",
    "obl nmod",
    "nmod amod compound appos flat",
    "amod det nummod",
    "ccomp xcomp advcl acl csubj",
    "conj parataxis appos",
    "case mark",
    "aux cop",
    "advmod obl",
    "advmod cc discourse",
    "expl nsubj obj",
    "fixed flat compound",
)

WordKey = tuple[int, int]
"""The `id()` of a sentence, and the id of one of its words."""


def corrupt_arcs(sentences: list[Sentence], seed: int) -> dict[WordKey, str]:
    """Corrupt arcs in place, half in HEAD and half in DEPREL, and return the corrupted column by word."""
    rng = Random(seed)
    used_labels = {deprel for sentence in sentences for deprel in sentence.deprels}
    words = [word for sentence in sentences for word in sentence.words]
    column_by_word: dict[WordKey, str] = {}
    for word in rng.sample(words, len(words)):
        column = ("HEAD", "DEPREL")[len(column_by_word) % 2]
        relation = strip_subtype(word.deprel)
        groups = [group for group in map(str.split, CONFUSABLE_RELATION_GROUPS) if relation in group]
        confusable_labels = sorted(used_labels.intersection(set().union(*groups)) - {relation})
        if column == "HEAD" and word.parent and word.parent.head:
            word.head = word.parent.head
        elif column == "DEPREL" and confusable_labels:
            word.deprel = rng.choice(confusable_labels)
        else:
            continue
        column_by_word[id(word.sentence), word.id] = column
        if len(column_by_word) >= CORRUPTION_RATE * len(words):
            break
    return column_by_word


def measure_recall(
    sentences: list[Sentence], column_by_word: dict[WordKey, str], model: treewright.Pipeline | None
) -> dict[str, float]:
    """Return the percentage of corrupted words among the first 5% of words, in total and by column."""
    findings = treewright.check(sentences, model=model)
    ranked_words = list(dict.fromkeys((id(finding.sentence), finding.word) for finding in findings))
    reviewed_words = ranked_words[: int(REVIEW_RATE * sum(map(len, sentences)))]
    found_counts = Counter(column_by_word[key] for key in reviewed_words if key in column_by_word)
    total_counts = Counter(column_by_word.values())
    return {
        "all": 100 * found_counts.total() / total_counts.total(),
        **{column: 100 * found_counts[column] / count for column, count in total_counts.items()},
    }


def measure_treebank(options: Namespace, treebank: str) -> dict[str, str]:
    # The evidence weights were tuned on the first half of each dev file.
    sentences = list(treewright.read(get_treebank_path(options, treebank)))
    sentences = sentences[len(sentences) // 2 :]
    column_by_word = corrupt_arcs(sentences, options.seed)
    nlp = treewright.load(options.model)
    prompted_recall = measure_recall(sentences, column_by_word, nlp)
    unprompted_recall = measure_recall(sentences, column_by_word, nlp.with_options(hint_mode="corrected"))
    return {
        "Corrupted arcs": str(len(column_by_word)),
        "Recall with the tree as a prompt, %": f"{prompted_recall['all']:.1f}",
        "Recall of corrupted heads, %": f"{prompted_recall['HEAD']:.1f}",
        "Recall of corrupted labels, %": f"{prompted_recall['DEPREL']:.1f}",
        "Recall without hints, %": f"{unprompted_recall['all']:.1f}",
        "Recall without a model, %": f"{measure_recall(sentences, column_by_word, None)['all']:.1f}",
    }


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--treebanks", nargs="+", default=DEFAULT_TREEBANKS)
    parser.add_argument("--seed", type=int, default=0)
    parser.set_defaults(split="dev")
    options = parser.parse_args()
    print_table({treebank: measure_treebank(options, treebank) for treebank in options.treebanks})


if __name__ == "__main__":
    main()
