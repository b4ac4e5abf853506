"""Every count must equal that of UD's own scorer, which is run as a black box."""

import random

import pytest
from udtools import udeval

from treewright.formats.conllu import read
from treewright.scoring.metrics import SEGMENTATION_METRICS, evaluate

RELATIONS = (
    "acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse dislocated "
    "expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis punct reparandum "
    "vocative xcomp nmod:poss aux:pass dobj"
)
FEATURES = (
    "Abbr Animacy Aspect Case Clusivity Definite Degree Deixis Evident ExtPos Foreign Gender Mood NounClass "
    "NumType Number Number[psor] Person Polarity Polite Poss PronType Reflex Style Tense Typo VerbForm Voice"
)


def sample_annotation(rng):
    return {
        "lemma": rng.choice(["x", "X", "y", "_"]),
        "upos": rng.choice(["NOUN", "VERB"]),
        "xpos": rng.choice(["N", "V", "_"]),
        "feats": rng.sample([f"{name}=A" for name in FEATURES.split()], rng.randrange(3)),
        "deprel": rng.choice(RELATIONS.split() if rng.random() < 0.6 else ["det", "det:poss", "case", "obj"]),
        "marker": rng.choice(["", "", ":in", ":on>obj"]),
        "is_shared": rng.random() < 0.3,
        "has_gap": rng.random() < 0.1,
        "rank": rng.random(),
    }


def insert_random_space(rng, form):
    offset = rng.randrange(1, len(form) + 1)
    if offset < len(form) and rng.random() < 0.1:
        return form[:offset] + rng.choice(" \u00a0\u3000") + form[offset:]
    return form


def generate_sentences(text, shared_seeds, file_rng, noise_rate, multiword_rate):
    """Segment and annotate `text`, and return each sentence as a list of (token form, words).

    Each decision uses the seed that both files share, or `file_rng` with probability `noise_rate`.
    """
    sentences, tokens, start = [], [], 0
    for end in range(1, len(text) + 1):
        rng = file_rng if file_rng.random() < noise_rate else random.Random(shared_seeds[end - 1])
        if rng.random() < 0.4 and end < len(text):
            continue
        token_form, start = insert_random_space(file_rng, text[start:end]), end
        is_sentence_end = rng.random() < 0.2
        if rng.random() < multiword_rate:
            # A small vocabulary produces LCS ties, and forms that equal single-word tokens.
            forms = rng.choices(["a", "b", "A", "ab", "a b", "ba"], k=rng.randrange(2, 4))
        else:
            forms = [token_form]
        words = [(form, add_noise(sample_annotation(rng), file_rng, noise_rate)) for form in forms]
        tokens.append((token_form, words))
        if is_sentence_end or end == len(text):
            sentences.append(tokens)
            tokens = []
    return sentences


def add_noise(cells, rng, noise_rate):
    random_cells = sample_annotation(rng)
    cells = {
        name: random_cells[name] if rng.random() < noise_rate / 2 else cell for name, cell in cells.items()
    }
    rng.shuffle(cells["feats"])
    return cells


def find_head(ranks, word_index):
    """Return the id of the nearest word of higher rank. This yields a tree that is stable under noise."""
    candidates = [
        index for index, rank in enumerate(ranks) if (rank, index) > (ranks[word_index], word_index)
    ]
    return min(candidates, key=lambda index: abs(index - word_index)) + 1 if candidates else 0


def format_tokens(tokens):
    ranks = [cells["rank"] for _, words in tokens for _, cells in words]
    lines, word_id = [], 0
    for token_form, words in tokens:
        if len(words) > 1:
            lines.append(f"{word_id + 1}-{word_id + len(words)}\t{token_form}" + "\t_" * 8)
        for form, cells in words:
            head = find_head(ranks, word_id)
            word_id += 1
            tags = [cells["lemma"], cells["upos"], cells["xpos"], "|".join(cells["feats"]) or "_"]
            arc = [str(head), cells["deprel"] if head else "root"]
            deps = [":".join(arc) + cells["marker"]]
            if cells["is_shared"]:
                deps.append(f"1:{cells['deprel']}:x")
            if cells["has_gap"]:
                deps.append(f"{word_id}.1:obj")
            lines.append("\t".join([str(word_id), form, *tags, *arc, "|".join(deps), "_"]))
            if cells["has_gap"]:
                lines.append(f"{word_id}.1" + "\t_" * 7 + "\t1:conj\t_")
    return "\n".join(lines) + "\n\n"


def write_file_pair(directory, seed, noise_rate, multiword_rate):
    rng = random.Random(seed)
    text = "".join(rng.choices("aaabbA", k=rng.choice([4, 30, 150])))
    shared_seeds = [rng.getrandbits(32) for _ in text]
    paths = [directory / "gold.conllu", directory / "system.conllu"]
    for path in paths:
        sentences = generate_sentences(text, shared_seeds, rng, noise_rate, multiword_rate)
        path.write_text("".join(map(format_tokens, sentences)), "utf-8")
    return paths


def assert_matches_udeval(gold_path, system_path):
    actual_scores = evaluate(read(gold_path), read(system_path))
    expected_scores = udeval.evaluate(
        udeval.load_conllu_file(str(gold_path)), udeval.load_conllu_file(str(system_path))
    )
    assert set(list(actual_scores)[: len(expected_scores)]) == set(expected_scores)
    for metric, expected in expected_scores.items():
        actual = actual_scores[metric]
        assert actual.correct_count == expected.correct, metric
        assert actual.gold_count == expected.gold_total, metric
        assert actual.system_count == expected.system_total, metric
        assert actual.precision == 100 * expected.precision, metric
        assert actual.recall == 100 * expected.recall, metric
        assert actual.f1 == 100 * expected.f1, metric
        if metric not in (*SEGMENTATION_METRICS, "ELAS", "EULAS"):
            assert actual.aligned_count == expected.aligned_total, metric


@pytest.mark.parametrize("multiword_rate", [0, 0.15, 0.6])
@pytest.mark.parametrize("noise_rate", [0.03, 0.2, 1])
def test_evaluate_random_file_pairs_match_udeval(tmp_path, noise_rate, multiword_rate):
    for seed in range(30):
        assert_matches_udeval(*write_file_pair(tmp_path, seed, noise_rate, multiword_rate))
