"""Builders for the tests of enhanced graphs."""

from support.helpers import build_sentence, build_tree

import treewright
from treewright.document.tagsets import UNIVERSAL_RELATIONS, UPOS_TAGS

PROFILE_LANGUAGES = ["en", "pt", "bg", "be", "ru", "uk", None]

# The relations that trigger an enhancement. "conj" is repeated to double its probability.
_FREQUENT_DEPRELS = "conj conj orphan xcomp nsubj obj acl:relcl case obl cc fixed advcl"


def compute_enhanced_deps(text, **options):
    """Enhance a tree, and return the DEPS that differ from it, keyed by form or by empty node id."""
    (sentence,) = treewright.enhance([build_tree(text)], **options)
    word_deps = {word.form: word.deps for word in sentence.words if word.deps != f"{word.head}:{word.deprel}"}
    return word_deps | {node.id: f"{node.form} {node.deps}" for node in sentence.empty_nodes}


def generate_random_tree(random, sentence_id):
    """Return a sentence with a random tree, random tags and forms that are edge cases for markers."""
    word_count = random.randint(1, 12)
    order = random.sample(range(1, word_count + 1), word_count)
    heads = {word_id: random.choice(order[:index]) if index else 0 for index, word_id in enumerate(order)}
    forms = random.choices(["in", "and", "that", "que", "у", "які", "I.", "Ǆ", "_", "ß-1"], k=word_count)
    rows = [f"# sent_id = {sentence_id}", f"# text = {' '.join(forms)}"]
    for word_id, form in enumerate(forms, 1):
        deprels = (
            _FREQUENT_DEPRELS.split() if random.random() < 0.8 else sorted(UNIVERSAL_RELATIONS - {"root"})
        )
        deprel = random.choice(deprels)
        upos = random.choice(["VERB", "NOUN", random.choice(sorted(UPOS_TAGS))])
        feats = random.choice(["_", "PronType=Rel", "Case=Loc", "Case=Acc,Nom"])
        head = heads[word_id]
        rows.append(f"{word_id} {form} {form} {upos} _ {feats} {head} {deprel if head else 'root'}")
    return build_sentence(*rows)
