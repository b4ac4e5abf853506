"""Measure what term lists add on treebanks whose trees no bundled model has learned. Words are gold."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from common import create_argument_parser, get_treebank_path, print_table, run_benchmarks
from learning_curves import format_gain

import treewright
from treewright import Sentence
from treewright.comparison.scored_runs import score_run
from treewright.document.extraction.terms import list_multiword_spans
from treewright.document.tagsets import strip_subtype
from treewright.formats.plain_text import strip_annotation

MAX_TERM_TOKEN_COUNT = 5
MIN_GLOSSARY_COUNT = 2
FIRST_WORD_TAGS = {"NOUN", "PROPN"}
LAST_WORD_TAGS = FIRST_WORD_TAGS | {"ADJ"}
INNER_WORD_TAGS = LAST_WORD_TAGS | {"ADP", "DET"}

SentenceSpan = tuple[int, range]
"""The index of a sentence, and word indices in it."""


def is_subtree(sentence: Sentence, indices: range) -> bool:
    return sum(sentence.heads[index] - 1 not in indices for index in indices) == 1


def find_noun_phrases(sentences: Iterable[Sentence]) -> Iterator[tuple[str, str]]:
    """Yield each subtree of a noun and its following modifiers, as a term and as an entry with arcs."""
    for sentence in sentences:
        tokens = sentence.tokens
        for start, first_token in enumerate(tokens):
            if sentence.upos[first_token.first - 1] not in FIRST_WORD_TAGS:
                continue
            for end in range(start + 1, min(start + MAX_TERM_TOKEN_COUNT, len(tokens))):
                indices = range(first_token.first - 1, tokens[end].last)
                if (
                    sentence.upos[indices[-1]] in LAST_WORD_TAGS
                    and all(sentence.upos[index] in INNER_WORD_TAGS for index in indices)
                    and all(sentence.forms[index].isalpha() for index in indices)
                    and all(sentence.heads[index] - 1 in indices for index in indices[1:])
                    and is_subtree(sentence, indices)
                ):
                    term = " ".join(token.form for token in tokens[start : end + 1])
                    yield term.lower(), format_entry(sentence, indices)


def format_entry(sentence: Sentence, indices: range) -> str:
    """Return a lexicon entry with the arcs of all words but the first, which is the head."""
    dependents = (
        f"{sentence.forms[index].lower()}>{sentence.heads[index] - indices.start}:{sentence.deprels[index]}"
        for index in indices[1:]
    )
    return " ".join(["sure:", sentence.forms[indices.start].lower(), *dependents])


def parse_with_lexicon(
    options: Namespace, gold: list[Sentence], lang: str, lines: Iterable[str], directory: Path
) -> list[Sentence]:
    path = directory / "lexicon.txt"
    path.write_text(text := "\n".join(lines), encoding="utf-8")
    nlp = treewright.load(options.model, lang=lang, enhance="none", lexicon=path if text else None)
    return list(nlp.complete_all(map(strip_annotation, gold)))


def list_term_spans(sentences: list[Sentence]) -> list[SentenceSpan]:
    return [
        (sentence_index, range(first - 1, last))
        for sentence_index, sentence in enumerate(sentences)
        for first, last in list_multiword_spans(sentence)
    ]


def is_arc_correct(gold: Sentence, predicted: Sentence, index: int) -> bool:
    has_label = strip_subtype(gold.deprels[index]) == strip_subtype(predicted.deprels[index])
    return has_label and gold.heads[index] == predicted.heads[index]


def score_lexicon(
    gold: list[Sentence], baseline: list[Sentence], predicted: list[Sentence], spans: list[SentenceSpan]
) -> dict[str, str]:
    """Compare `predicted` with `baseline`, on all words and on the words of `spans`."""
    words = {(sentence_index, index) for sentence_index, indices in spans for index in indices}

    def format_term_las(sentences: list[Sentence]) -> str:
        correct_count = sum(is_arc_correct(gold[row], sentences[row], index) for row, index in words)
        return f"{100 * correct_count / len(words):.1f}"

    def format_subtree_percentage(sentences: list[Sentence]) -> str:
        return f"{100 * sum(is_subtree(sentences[row], indices) for row, indices in spans) / len(spans):.1f}"

    baseline_run = score_run(gold, baseline)
    return {
        "Matches": f"{len(spans):,}",
        "Words in matches, %": f"{100 * len(words) / sum(map(len, gold)):.1f}",
        "One subtree in gold, %": format_subtree_percentage(gold),
        "One subtree without the list, %": format_subtree_percentage(baseline),
        "LAS in matches, without → with": f"{format_term_las(baseline)} → {format_term_las(predicted)}",
        "LAS without the list": f"{baseline_run.scores['LAS'].f1:.2f}",
        "LAS gain": format_gain(baseline_run, score_run(gold, predicted)),
    }


def score_wordnet(options: Namespace, directory: Path) -> None:
    """Score the multiword nouns of WordNet on English PUD, which has no dev file."""
    gold = list(treewright.read(options.data / "parallel/en_pud-first500.conllu"))
    lemmas = (line.partition(" ")[0] for line in options.wordnet.read_text(encoding="utf-8").splitlines())
    terms = [f'"{lemma.replace("_", " ")}"' for lemma in lemmas if "_" in lemma]
    baseline, predicted = (parse_with_lexicon(options, gold, "en", lines, directory) for lines in ([], terms))
    cells = score_lexicon(gold, baseline, predicted, list_term_spans(predicted))
    print_table({"PUD, WordNet": {"Terms": f"{len(terms):,}", **cells}})


def score_glossary(options: Namespace, directory: Path) -> None:
    """Derive a glossary from half of the documents of PetroGold. Dev and test are a quarter each."""
    sentences = treewright.read(get_treebank_path(options, "pt_petrogold", "train"))
    documents = [
        list(group) for _, group in groupby(sentences, lambda sentence: sentence.id.rpartition("-")[0])
    ]
    scored_documents = documents[1::4] if options.split == "dev" else documents[3::4]
    gold = [sentence for document in scored_documents for sentence in document]
    phrase_counts = Counter(
        find_noun_phrases(sentence for document in documents[::2] for sentence in document)
    )
    # In ascending order of count, so that each term keeps its most frequent analysis.
    entry_by_term = dict(
        phrase for phrase, count in reversed(phrase_counts.most_common()) if count >= MIN_GLOSSARY_COUNT
    )
    gold_terms = dict(find_noun_phrases(gold)).keys()
    baseline, with_terms, with_arcs, with_gold_terms = (
        parse_with_lexicon(options, gold, "pt", lines, directory)
        for lines in ([], entry_by_term.keys(), entry_by_term.values(), gold_terms)
    )
    glossary_spans = list_term_spans(with_terms)
    inputs = {
        "PetroGold, glossary": (entry_by_term, with_terms, glossary_spans),
        "The glossary with arcs": (entry_by_term, with_arcs, glossary_spans),
        "Upper bound for terms": (gold_terms, with_gold_terms, list_term_spans(with_gold_terms)),
    }
    print(f"PetroGold: {len(scored_documents)} documents, {sum(map(len, gold)):,} words.\n")
    print_table(
        {
            name: {"Terms": f"{len(terms):,}", **score_lexicon(gold, baseline, predicted, spans)}
            for name, (terms, predicted, spans) in inputs.items()
        }
    )


if __name__ == "__main__":
    parser = create_argument_parser(__doc__)
    parser.add_argument(
        "--wordnet",
        type=Path,
        default=Path("/usr/share/wordnet/index.noun"),
        help="index.noun of WordNet 3.0; the default is that of Debian's wordnet-base",
    )
    run_benchmarks(parser, wordnet=score_wordnet, glossary=score_glossary)
