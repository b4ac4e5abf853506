import unicodedata

import pytest
from support.helpers import build_conllu, parse_sentences
from support.sample_data import GAPPING_CONLLU

from treewright import InputError
from treewright.server.workbench.find import find_matches

CONTRACTION_CONLLU = build_conllu(
    "# text = 🙂 We don’t know José",
    "1 🙂 _ SYM _ _ 5 discourse",
    "2 We _ PRON _ _ 5 nsubj",
    "3-4 don’t",
    "3 do _ AUX _ _ 5 aux",
    "4 not _ PART _ _ 5 advmod",
    "5 know _ VERB _ _ 0 root",
    "6 José _ PROPN _ _ 5 obj",
)


def find_in_conllu(query, conllu=CONTRACTION_CONLLU):
    return find_matches(query, parse_sentences(conllu), pytest.fail)


@pytest.mark.parametrize("apostrophe", "'’ʼ‘´`")
def test_find_matches_text_ignores_apostrophe_variant_case_and_spacing(apostrophe):
    assert find_in_conllu(f" DON{apostrophe}T  know") == [
        {"count": 1, "nodeIds": ["3", "4", "5"], "fragments": ["🙂 We ", "don’t know", " José"]}
    ]


@pytest.mark.parametrize(("query_form", "text_form"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_find_matches_text_ignores_unicode_normalization(query_form, text_form):
    query = unicodedata.normalize(query_form, "josé")
    (matches,) = find_in_conllu(query, unicodedata.normalize(text_form, CONTRACTION_CONLLU))
    assert matches["nodeIds"] == ["6"]


@pytest.mark.parametrize("query", [".*", "(", "pattern", "with"])
def test_find_matches_text_is_literal(query):
    assert find_in_conllu(query) == [None]


def test_find_matches_pattern_is_aligned_with_sentences_that_share_an_id():
    conllu = GAPPING_CONLLU + CONTRACTION_CONLLU + GAPPING_CONLLU
    assert find_in_conllu("pattern { V -[aux|advmod]-> X; V [form=know] }", conllu) == [
        None,
        {"count": 2, "nodeIds": ["5", "3", "4"], "fragments": ["🙂 We ", "don’t", " ", "know", " José"]},
        None,
    ]


def test_find_matches_invalid_pattern_names_its_column():
    with pytest.raises(InputError, match=r"pattern:1:\d+"):
        find_in_conllu("pattern { V -[obj]-> }")
