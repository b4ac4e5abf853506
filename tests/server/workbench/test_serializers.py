"""The JSON keys that the page reads and stores, and the error messages that it shows."""

from support.helpers import parse_sentences
from support.sample_data import IMPLAUSIBLE_TREE, add_status_comment

from treewright.errors import HintError, InputError
from treewright.server.workbench.serializers import format_edit_error, serialize_entry, serialize_view


def test_serialize_entry_stored_keys_are_stable():
    conllu = add_status_comment(IMPLAUSIBLE_TREE, "Done").replace("\tdep\t", "\tdep:x\t")
    assert serialize_entry(*parse_sentences(conllu)) == {
        "conllu": conllu,
        "id": "odd",
        "text": "Dogs chased cats",
        "status": "done",
        "isAnnotated": True,
        "isFinished": True,
        "hasGraph": True,
        "labels": ["dep:x"],
    }


def test_serialize_view_keys_are_stable():
    view = serialize_view(*parse_sentences(IMPLAUSIBLE_TREE))
    column_names = {"form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"}
    assert view.keys() == {"svg", "words", "emptyNodes", "comments", "lang", "uncertainty", "structureError"}
    assert view["uncertainty"].keys() == {"profile", "uncertainCount"}
    assert view["words"][0].keys() == column_names | {"pinned", "confidence", "isDoubtful"}


def test_format_edit_error_hint_error_gets_editor_suggestion():
    error = HintError("the arcs form a cycle", location="a.conllu:1", suggestion="remove one of them")
    assert format_edit_error(error, []) == "the arcs form a cycle; change or release the affected cells first"


def test_format_edit_error_input_error_omits_location():
    (sentence,) = parse_sentences(IMPLAUSIBLE_TREE)
    assert format_edit_error(InputError(f"{sentence.location}: invalid value"), [sentence]) == "invalid value"
