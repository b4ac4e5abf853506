from support.helpers import build_tree
from support.parallel_sentences import build_correspondence

from treewright.transfer.projection.punctuation import reattach_punctuation
from treewright.transfer.projection.tree_voting import decode_voted_trees


def project_tree(target_text, *sources):
    """Return the projected arcs as `head/deprel` strings. Each source is a pair of a tree and its links."""
    target = build_tree(target_text)
    vote_sets = [
        build_correspondence(build_tree(source_text), target, link_text).collect_votes()
        for source_text, link_text in sources
    ]
    tree = reattach_punctuation(target, *decode_voted_trees([(target, vote_sets)]))
    return " ".join(f"{arc.head}/{arc.deprel}" for arc in tree)


def test_source_group_with_head_projects_arc_of_head():
    source = "She/PRON/3/nsubj has/AUX/3/aux left/VERB/0/root"
    assert project_tree("Яна/PRON пайшла/VERB", (source, "0-0 1-1 2-1-0.5")) == "2/nsubj 0/root"


def test_source_group_without_head_projects_most_confident_word():
    source = "Go/VERB/0/root home/NOUN/1/obl now/ADV/1/advmod"
    assert project_tree("a/VERB b/ADJ", (source, "0-0 1-1-0.4 2-1-0.9")) == "0/root 1/advmod"
    assert project_tree("a/VERB b/ADJ", (source, "0-0 1-1-0.9 2-1-0.4")) == "0/root 1/obl"


def test_target_group_head_receives_arc_and_given_arcs_are_preserved():
    source = ("Спіць/VERB/0/root Ана/PROPN/1/nsubj", "0-2 0-3-0.6 1-0-0.5 1-1")
    assert project_tree("Miss/NOUN Ann/PROPN is/AUX sleeping/VERB", source).endswith("4/nsubj 4/aux 0/root")
    assert project_tree("Miss/NOUN Ann/PROPN/1/flat is/AUX sleeping/VERB", source).startswith("4/nsubj 1/")


def test_unaligned_words_are_skipped_in_source_and_attached_by_tag_in_target():
    source = "Buy/VERB/0/root cups/NOUN/1/obj tea/NOUN/2/nmod"
    actual = project_tree("Compre/VERB o/DET chá/NOUN ./PUNCT", (source, "0-0 2-2"))
    assert actual == "0/root 3/det 1/nmod 1/punct"


def test_voted_tree_root_and_punctuation_labels_are_repaired():
    source = "Here/ADV/2/advmod is/VERB/0/root tea/NOUN/2/nsubj now/ADV/2/advmod"
    assert project_tree("Чай/NOUN !/PUNCT", (source, "2-0 3-1")) == "0/root 1/punct"


def test_reattach_punctuation_delimiters_and_markup_attach_projectively():
    source = "Read/VERB/0/root new/ADJ/3/amod books/NOUN/1/obj daily/ADV/1/advmod ./PUNCT/4/punct"
    target = "a/VERB «/PUNCT b/ADJ c/NOUN »/PUNCT <br>/X d/ADV !/PUNCT"
    actual = project_tree(target, (source, "0-0 1-2 2-3 3-6 4-7-0.8 4-5-0.4"))
    assert actual == "0/root 4/punct 4/amod 1/obj 4/punct 7/dep 1/advmod 1/punct"


def test_voted_tree_low_confidence_incompatible_label_is_replaced():
    source = "Drink/VERB/0/root herbal/ADJ/3/amod tea/NOUN/1/obj"
    assert project_tree("a/VERB b/NOUN c/NOUN", (source, "0-0 1-2-0.7 2-1")) == "0/root 1/obj 2/nmod"


def test_voted_tree_conflicting_sources_follow_majority():
    obl_source = ("see/VERB/0/root men/NOUN/1/obj hats/NOUN/1/obl", "0-0 1-1 2-2")
    nmod_source = ("see/VERB/0/root men/NOUN/1/obj hats/NOUN/2/nmod", "0-0 1-1 2-2")
    target = "a/VERB b/NOUN c/NOUN"
    assert project_tree(target, obl_source, nmod_source, nmod_source) == "0/root 1/obj 2/nmod"
    assert project_tree(target, obl_source, obl_source, nmod_source) == "0/root 1/obj 1/obl"
