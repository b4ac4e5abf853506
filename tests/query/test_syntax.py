import pytest
from support.helpers import build_tree

from treewright import InputError, TreewrightWarning, count_matches
from treewright.query.syntax import parse_key, parse_request

SENTENCE = build_tree("Dogs/NOUN/2/nsubj/Number=Plur chase/VERB/0/root кот/NOUN/2/obj/Number=Sing")


@pytest.mark.parametrize(
    ("request_text", "expected_message"),
    [
        ("", "pattern:1:1: expected pattern, without, with or global, as in pattern { X [] }, found end of"),
        ("V [upos=VERB]", "pattern:1:1: expected pattern"),
        ("pattern { V [upos=VERB }", "pattern:1:24: expected ',' or ']', found '}'"),
        ("pattern { V [upos=VERB]", "pattern:1:24: expected ';' or '}', found end of input"),
        ("pattern {\n V -[obj]> O }", "pattern:2:9: expected ']->'"),
        ("pattern { V [upos!=VERB] }", "write <> for inequality"),
        ("pattern { V [lemma='go'] }", "straight double quotes"),
        ("pattern { V [lemma=“go”] }", "straight double quotes"),
        ('pattern { V [lemma="go] }', "no closing quote"),
        ("pattern { V [lemma=re.*] }", "needs quotes"),
        ('pattern { V [lemma=re"("] }', "pattern:1:20: invalid regular expression"),
        ("pattern { V [lemma=/(a{999}){999}/] }", "counted repetitions"),
        ("pattern { V [pos=VERB] }", "pattern:1:14: pos is not a column; use upos"),
        ("pattern { V [head=0] }", "head is not an attribute; use an arc"),
        ("pattern { N []; N.Case <> A.Case }", "pattern:1:27: the pattern has no node A; its nodes are N"),
        ("pattern { N [] } without { X [] } without { X.Case = Dat }", "no node X"),
        ("pattern { e: A -> B; e: B -> C }", "e is already the name of an arc"),
        ("pattern { e: A -> B; e << B }", "pattern:1:22: e is already the name of an arc"),
        ("pattern { A -> B; A >< B }", "no named arc A"),
        ("pattern { meta [] }", "meta is reserved"),
        ("global { is_projective }", "is_projective is not supported"),
        ("pattern {" + "A [];" * 300 + "}", "over 200"),
        ("pattern {" + "".join(f"A{index} [];" for index in range(21)) + "}", "over 20 nodes"),
    ],
)
def test_parse_request_syntax_error_reports_position_and_cause(request_text, expected_message):
    with pytest.raises(InputError) as exception_info:
        parse_request(request_text)
    assert expected_message in str(exception_info.value)


@pytest.mark.parametrize(
    "request_text",
    [
        "pattern{V-[obj]->O}",
        "\ufeff% a comment\r\npattern {\r\n  V -> O % another\r\n  O [Number=Sing,];\r\n}",
        "pattern { O.Number <> S.Number } pattern { V -> O; V -[nsubj]-> S }",
        "pattern { O [lemma=кот] }",
        'pattern { O [form=re"\\(ко\\|xx\\)т"] }',
        'pattern { O [form=re"(ко|xx)т"] }',
        "pattern { O > V; V [upos=VERB] }",
        "pattern { O >> V; !V.Number }",
        "pattern { O [Number=*] } with { * -[obj]-> O } global { !genre }",
    ],
)
def test_parse_request_equivalent_syntax_has_same_match(request_text):
    assert count_matches(request_text, SENTENCE, "O.form") == {("кот",): 1}


@pytest.mark.parametrize(
    ("clause", "expected_message"),
    [
        ("V [upos=verb]", "pattern:1:19: verb is not a UPOS tag .*VERB"),
        ("V -[nsubjj]-> S", "nsubjj is not a UD relation .*nsubj"),
        ("V [lema=go]", "lema is not a column .*lemma"),
        ("V [case=Dat]", "capitalized"),
        ("V [Cas=Dat]", "Cas is not a UD feature .*Case"),
        ("V [Case=dat]", "dat is not a UD value of Case .*Dat"),
        ("V []; V.Number = Singular", "Singular is not a UD value of Number .*Sing"),
        ("V -[nsubj:pas]-> S", "nsubj:pas is not a common UD relation .*nsubj:pass"),
    ],
)
def test_search_misspelled_name_warns(clause, expected_message):
    with pytest.warns(TreewrightWarning, match=expected_message):
        assert not count_matches(f"pattern {{ {clause} }}", SENTENCE)


def test_parse_request_quoted_unknown_label_does_not_warn():
    assert parse_request('pattern { V -["nsubjj"]-> S }').warnings == []


@pytest.mark.parametrize(("key", "expected_message"), [("W.lemma", "no node W"), ("V", "as in V.lemma")])
def test_parse_key_invalid_key_raises(key, expected_message):
    with pytest.raises(InputError, match=expected_message):
        parse_key(key, parse_request("pattern { V [] }"))


def test_parse_request_language_specific_names_do_not_warn():
    clauses = "V [Gloss=go, NumForm=Digit, Number[psor], Gender__psor]; V -[obl:unmarked|E:obl:in]-> S"
    assert parse_request(f"pattern {{ {clauses} }}").warnings == []


def test_count_matches_arc_attributes_are_keys_and_conditions():
    sentence = build_tree("Dogs/NOUN/3/nsubj:pass were/AUX/3/aux:pass fed/VERB/0/root today/NOUN/3/obl")
    keys = ["e.1", "e.2", "e.length", "e.delta"]
    assert count_matches("pattern { V [upos=VERB]; e: V -> D; e.1 <> aux }", sentence, keys) == {
        ("nsubj", "pass", 2, -2): 1,
        ("obl", None, 1, 1): 1,
    }
    pattern = "pattern { e: V -> D; e.2 = pass } without { e.length > 1 }"
    assert count_matches(pattern, sentence, "D.form") == {("were",): 1}
