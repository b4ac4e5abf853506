import io

import pytest
from support.helpers import build_conllu, parse_sentences

from treewright import InputError, Record, TreewrightWarning, check, count_matches, search

TOKENIZED = build_conllu("1 Yes")
TAGGED = build_conllu("1 Yes _ SYM")
PARSED = build_conllu("1 No no INTJ _ _ 0 root")
ROOT_PATTERN = "pattern { H -[root]-> X }"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.conllu"


@pytest.mark.parametrize(
    ("text", "pattern", "expected_head"),
    [
        (TOKENIZED, ROOT_PATTERN, 0),
        (TOKENIZED, "pattern { X [upos] }", 0),
        (TOKENIZED, "pattern { X [form=a]|[lemma] }", 0),
        (TOKENIZED, "pattern { X [form=Yes] } without { meta.genre }", None),
        (TAGGED, "pattern { X [upos=SYM] }", None),
        (TAGGED, "pattern { X [upos=SYM, deprel=root] }", 0),
        (TAGGED, "pattern { X [upos=SYM] } without { X -> Y }", 0),
    ],
)
def test_search_conllu_is_parsed_only_if_it_lacks_required_annotation(
    nlp, path, text, pattern, expected_head
):
    path.write_text(text * 2)
    assert [match["X"].head for match in search(pattern, path, nlp=nlp)] == [expected_head] * 2


def test_search_partly_annotated_treebank_is_not_parsed(path):
    path.write_text(TOKENIZED + PARSED)
    with pytest.warns(TreewrightWarning, match="has no HEAD"):
        assert count_matches(ROOT_PATTERN, path, "X.form") == {("No",): 1}


def test_search_mixed_corpus_keeps_input_order(nlp, path):
    path.write_text(TOKENIZED)
    corpus = [*parse_sentences(PARSED), path, io.BytesIO(PARSED.encode()), Record("r", "Hello")]
    forms = [match["X"].form for match in search(ROOT_PATTERN, corpus, nlp=nlp)]
    assert forms == ["No", "Yes", "No", "Hello"]


def test_search_null_item_raises():
    with pytest.raises(InputError, match="corpus contains a NoneType"):
        count_matches(ROOT_PATTERN, [None, *parse_sentences(PARSED)])


def test_search_and_check_read_an_open_file():
    assert count_matches(ROOT_PATTERN, io.StringIO(PARSED)).total() == 1
    (finding,) = check(io.StringIO(PARSED.replace("INTJ", "INTJJ")), model=None)
    assert finding.suggestion == {"upos": "INTJ"}
