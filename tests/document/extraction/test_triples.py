"""Triples from given trees."""

import pytest
from support.helpers import build_tree

import treewright

NEGATOR = "not/PART/{}/advmod/Polarity=Neg"


def format_triple(triple):
    """Return `subject|predicate|object`, followed by any preposition, `not` and `passive`."""
    fields = [triple.subject.text, triple.predicate.text, triple.object.text if triple.object else ""]
    if triple.preposition:
        fields.append(f"{triple.relation} {triple.preposition}")
    if triple.negated:
        fields.append("not")
    if triple.passive:
        fields.append("passive")
    return "|".join(fields)


def extract_formatted_triples(words, lang="en"):
    (enhanced,) = treewright.enhance([build_tree(words)], lang=lang)
    return list(map(format_triple, enhanced.triples()))


TRIPLE_CASES = {
    "relative clause and control": (
        """The/DET/2/det president/NOUN/9/nsubj ,/PUNCT/5/punct who/PRON/5/nsubj/PronType=Rel
        owns/VERB/2/acl:relcl a/DET/7/det shop/NOUN/5/obj ,/PUNCT/5/punct wants/VERB/0/root to/PART/11/mark
        sell/VERB/9/xcomp and/CCONJ/13/cc close/VERB/11/conj it/PRON/11/obj""",
        [
            "The president|owns|a shop",
            "The president|wants|to sell and close it",
            "The president|sell|it",
            "The president|close|it",
        ],
    ),
    "conjuncts": (
        """Ann/PROPN/4/nsubj and/CCONJ/3/cc Bo/PROPN/1/conj eat/VERB/0/root figs/NOUN/4/obj and/CCONJ/8/cc
        ripe/ADJ/8/amod plums/NOUN/5/conj""",
        ["Ann|eat|figs", "Ann|eat|ripe plums", "Bo|eat|figs", "Bo|eat|ripe plums"],
    ),
    "not, or": (
        f"Bo/PROPN/4/nsubj did/AUX/4/aux {NEGATOR.format(4)} eat/VERB/0/root or/CCONJ/6/cc drink/VERB/4/conj",
        ["Bo|eat||not", "Bo|drink||not"],
    ),
    "not, but": (
        f"Bo/PROPN/4/nsubj did/AUX/4/aux {NEGATOR.format(4)} eat/VERB/0/root "
        "but/CCONJ/6/cc drank/VERB/4/conj",
        ["Bo|eat||not", "Bo|drank|"],
    ),
    "not only": (
        f"Bo/PROPN/4/nsubj {NEGATOR.format(4)} only/ADV/4/advmod sings/VERB/0/root",
        ["Bo|sings|"],
    ),
    "negative arguments": (
        "Nobody/PRON/2/nsubj came/VERB/0/root Bo/PROPN/4/nsubj has/VERB/2/parataxis "
        "no/DET/6/det/PronType=Neg cat/NOUN/4/obj",
        ["Nobody|came||not", "Bo|has|no cat|not"],
    ),
    "passive": (
        """It/PRON/3/nsubj:pass was/AUX/3/aux:pass shut/VERB/0/root down/ADP/3/compound:prt by/ADP/6/case
        Ann/PROPN/3/obl:agent because/ADP/9/case of/ADP/7/fixed rain/NOUN/3/obl""",
        ["It|shut down|Ann|agent by|passive", "It|shut down|rain|obl because of|passive"],
    ),
    "shared copula": (
        f"""Ann/PROPN/4/nsubj is/AUX/4/cop {NEGATOR.format(4)} tall/ADJ/0/root or/CCONJ/6/cc proud/ADJ/4/conj
        of/ADP/8/case it/PRON/6/obl""",
        ["Ann|is|tall|not", "Ann|is|proud of it|not"],
    ),
    "a clause after a copula": (
        "Trouble/NOUN/5/nsubj:outer is/AUX/5/cop that/SCONJ/5/mark Bo/PROPN/5/nsubj left/VERB/0/root",
        ["Trouble|is|that Bo left", "Bo|left|"],
    ),
    "the preposition of a relative word": (
        """I/PRON/2/nsubj live/VERB/0/root near/ADP/4/case towns/NOUN/2/obl in/ADP/6/case
        which/PRON/8/obl/PronType=Rel Bo/PROPN/8/nsubj works/VERB/4/acl:relcl""",
        ["I|live|towns|obl near", "Bo|works|towns|obl in"],
    ),
    "a relative clause on one conjunct": (
        """Dogs/NOUN/6/nsubj that/PRON/3/nsubj/PronType=Rel bark/VERB/1/acl:relcl and/CCONJ/5/cc
        cats/NOUN/1/conj sleep/VERB/0/root""",
        ["Dogs|bark|", "Dogs|sleep|", "cats|sleep|"],
    ),
    "gapping": (
        """Ann/PROPN/2/nsubj drinks/VERB/0/root tea/NOUN/2/obj and/CCONJ/5/cc Bo/PROPN/2/conj
        milk/NOUN/5/orphan""",
        ["Ann|drinks|tea", "Bo|drinks|milk"],
    ),
    "paired quotation marks": (
        """Bo/PROPN/2/nsubj read/VERB/0/root the/DET/5/det "/PUNCT/5/punct News/PROPN/2/obj "/PUNCT/5/punct
        !/PUNCT/5/punct""",
        ['Bo|read|the " News "'],
    ),
    "a parenthetical clause": (
        """Born/VERB/3/acl ,/PUNCT/1/punct Bo/PROPN/4/nsubj sells/VERB/0/root hats/NOUN/4/obj made/VERB/5/acl
        here/ADV/6/advmod""",
        ["Bo|sells|hats made here"],
    ),
    "no subject": ("Go/VERB/0/root home/NOUN/1/obj", []),
}


@pytest.mark.parametrize(("words", "expected"), TRIPLE_CASES.values(), ids=TRIPLE_CASES)
def test_triples_given_tree_match_expected(words, expected):
    assert extract_formatted_triples(words) == expected


def test_triples_raw_text_propagate_subject_to_every_verb(nlp):
    (sentence,) = nlp("The president, who owns a shop, wants to sell and close it")
    actual = {(triple.subject.text, triple.predicate.text) for triple in sentence.triples()}
    assert actual == {("The president", verb) for verb in ("owns", "wants", "sell", "close")}


def test_triples_without_copula_use_noun_as_predicate():
    assert extract_formatted_triples("Он/PRON/3/nsubj хороший/ADJ/3/amod врач/NOUN/0/root", "ru") == [
        "Он|хороший врач|"
    ]


def test_triple_lemma_includes_separated_particle():
    words = "Bo/PROPN/2/nsubj give/VERB/0/root it/PRON/2/obj up/ADP/2/compound:prt"
    (enhanced,) = treewright.enhance([build_tree(words)], lang="en")
    assert [(triple.predicate.text, triple.lemma) for triple in enhanced.triples()] == [("give", "give up")]


def test_triples_without_graph_raise():
    with pytest.raises(treewright.InputError, match="no enhanced graph"):
        build_tree("Bo/PROPN/2/nsubj left/VERB/0/root").triples()
