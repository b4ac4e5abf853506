import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.helpers import CANONICAL_CONLLU, CONLLU_VARIANTS, EDGE_CASE_CONLLU, build_conllu, build_tree

import treewright
from treewright.document.hints import validate_complete_tree


def summarize_findings(treebank):
    findings = treewright.check(treebank, model=None)
    return [(finding.word, finding.category, finding.suggestion) for finding in findings]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a/NOUN/2/nsubj/Case=Acc,Nom|Number[psor]=Sing|Style=Coll b/VERB/0/root", []),
        ("a/NOUN/2/nsubj:cop b/VERB/0/root", []),
        ("a/NOUN b/VERB", []),
        ("a/NOUN/2 b/VERB/0", []),
        ("a/NOUN/2/nsubjj b/VERB/0/root", [(1, "unknown", {"deprel": "nsubj"})]),
        ("a/NOUN/2/NSUBJ:pass b/VERB/0/root", [(1, "unknown", {"deprel": "nsubj:pass"})]),
        ("a/NOUN/2/nsubj:pas b/VERB/0/root", [(1, "unknown", {"deprel": "nsubj:pass"})]),
        ("a/NOUN/2/obl:in:loc b/VERB/0/root", [(1, "unknown", {"deprel": "obl"})]),
        ("a/VERB/0/root ./PUNCT/1/puncct", [(2, "unknown", {"deprel": "punct"})]),
        ("a/NUON/0/root", [(1, "unknown", {"upos": "NOUN"})]),
        ("a/NOUN/0/root/Case=Nom|Numbr=Sing", [(1, "unknown", {"feats": "Case=Nom|Number=Sing"})]),
        ("a/NOUN/0/root/Number=sing", [(1, "unknown", {"feats": "Number=Sing"})]),
        ("a/NOUN/0/root/Colour=Red", [(1, "unknown", {})]),
        ("a/NOUN/0/root/Case=Acc|Case=Nom", [(1, "unknown", {})]),
        ("a/NOUN/0/nsubj b/VERB/0/root", [(1, "tree", {"head": 2})]),
        ("a/NOUN/2/nsubj b/VERB/0/ccomp", [(2, "tree", {"deprel": "root"})]),
        ("a/NOUN/2/root b/VERB/0/root", [(1, "tree", {})]),
        ("a/NOUN/1/nsubj b/VERB/0/root", [(1, "tree", {})]),
        ("a/NOUN/3/nmod b/NOUN/3/nmod c/NOUN/2/nmod d/VERB/0/root", [(2, "tree", {})]),
        ("a/NOUN/_/nsubj b/VERB/0/root", [(1, "tree", {})]),
    ],
)
def test_check_single_sentence_reports_definite_errors(text, expected):
    assert summarize_findings(build_tree(text)) == expected


@pytest.mark.parametrize(
    ("text", "word_id", "expected_reason"),
    [
        ("a/NOUN/2/aux b/VERB/0/root", 1, "NOUN cannot have the label aux"),
        ("a/NOUN/3/nsubj b/NOUN/3/nsubj c/VERB/0/root", 2, "words 1 and 2 are both the subject of word 3"),
        ("a/NOUN/2/conj b/NOUN/0/root", 1, "word 1 is conj, so it must follow its head, word 2"),
        (
            "a/NOUN/2/nsubj b/AUX/3/aux c/VERB/0/root",
            1,
            "word 2 is aux, so word 1 cannot depend on it as nsubj",
        ),
        (
            "a/NOUN/3/nsubj b/NOUN/1/obl c/VERB/0/root",
            2,
            "word 1 is a nominal, so word 2 must depend on it as nmod, not obl",
        ),
        (
            "a/NOUN/3/nsubj ,/PUNCT/4/punct b/VERB/0/root c/NOUN/3/obj",
            2,
            "the arc of the punctuation at word 2 crosses another arc",
        ),
    ],
)
def test_check_guideline_violation_has_reason(text, word_id, expected_reason):
    (finding,) = treewright.check(build_tree(text), model=None)
    assert (finding.word, finding.category, finding.reason) == (word_id, "guideline", expected_reason)
    assert finding.is_definite


@given(st.lists(st.integers(0, 6), min_size=1, max_size=6))
def test_check_tree_errors_agree_with_tree_validation(numbers):
    heads = [number % (len(numbers) + 1) for number in numbers]
    sentence = build_tree(" ".join(f"a/X/{head}/{'dep' if head else 'root'}" for head in heads))
    if any(category == "tree" for _, category, _ in summarize_findings(sentence)):
        with pytest.raises(treewright.HintError):
            validate_complete_tree(sentence)
    else:
        validate_complete_tree(sentence)


def test_check_draft_with_missing_arcs_has_no_findings():
    sentence = build_tree("a/NOUN b/VERB/0/root")
    sentence.comments.append("# status = draft")
    assert summarize_findings(sentence) == []


def test_check_frequent_custom_feature_is_reported_once():
    (finding,) = treewright.check([build_tree("a/NOUN/0/root/Case=Obl") for _ in range(6)], model=None)
    assert "6 times" in finding.reason
    assert not finding.is_definite


def test_check_continues_after_unreadable_sentence(tmp_path):
    path = tmp_path / "a: b.conllu"
    rows = ["1 Yes _ INTJ _ _ 0 root", "", "# sent_id = s2", "1 Dogs _ NOUN _ _ 9 nsubj", ""]
    path.write_text(build_conllu(*rows, "1 No _ INTJJ _ _ 0 root"), encoding="utf-8")
    syntax_finding, tag_finding = treewright.check(path, model=None)
    assert (syntax_finding.sent_id, syntax_finding.word, syntax_finding.form) == ("s2", 1, "Dogs")
    assert syntax_finding.location == f"{path}:4"
    assert syntax_finding.reason.startswith("HEAD is 9")
    assert tag_finding.location == f"{path}:6"


@pytest.mark.parametrize(
    "header", ["{declaration}", "{declaration}# sent_id = a\n", "# newdoc\n{declaration}", "{declaration}\n"]
)
def test_check_location_counts_the_column_declaration(tmp_path, header):
    path = tmp_path / "a.conllup"
    header = header.format(declaration="# global.columns = ID FORM UPOS\n")
    path.write_text(f"{header}1\ta\tNUON\n\n1\tb\tVREB\n\n")
    header_line_count = header.count("\n")
    locations = [finding.location for finding in treewright.check(path, model=None)]
    assert locations == [f"{path}:{header_line_count + 1}", f"{path}:{header_line_count + 3}"]


def test_check_location_counts_tokens_and_empty_nodes(tmp_path):
    path = tmp_path / "edge.conllu"
    path.write_text(EDGE_CASE_CONLLU, encoding="utf-8")
    lines = EDGE_CASE_CONLLU.split("\n")
    findings = treewright.check(path, model=None)
    assert findings
    for finding in findings:
        assert lines[int(finding.location.rpartition(":")[2]) - 1].startswith(f"{finding.word}\t")


@pytest.mark.parametrize("text", CONLLU_VARIANTS)
def test_check_file_variant_matches_canonical_file(text, tmp_path):
    (tmp_path / "variant").write_bytes(text.encode())
    (tmp_path / "canonical").write_bytes(CANONICAL_CONLLU.encode())
    assert summarize_findings(tmp_path / "variant") == summarize_findings(tmp_path / "canonical") != []


def test_check_plain_text_raises(tmp_path):
    (tmp_path / "notes.txt").write_text("Dogs bark.\n", encoding="utf-8")
    with pytest.raises(treewright.InputError, match=r"notes\.txt:1: expected 10 tab-separated columns"):
        treewright.check(tmp_path / "notes.txt", model=None)


def test_check_assigned_head_out_of_range_raises():
    sentence = build_tree("a/NOUN/0/root")
    sentence.heads[0] = 4
    with pytest.raises(treewright.InputError, match="HEAD of word 1 is 4"):
        treewright.check(sentence, model=None)


def test_check_unannotated_input_warns():
    with pytest.warns(treewright.TreewrightWarning, match="no tags or arcs"):
        assert treewright.check(treewright.Sentence.from_forms(["Yes"]), model=None) == []


def test_check_column_declaration_applies_after_unreadable_sentence(tmp_path):
    path = tmp_path / "plus.conllup"
    rows = ["# global.columns = ID FORM UPOS HEAD", "1\tYes\tINTJ\t7", "", "1\tNo\tINTJJ\t0", ""]
    path.write_text("\n".join(rows), encoding="utf-8")
    assert summarize_findings(path) == [(1, "syntax", {}), (1, "unknown", {"upos": "INTJ"})]
