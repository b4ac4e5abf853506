"""docs/api.md documents every public name with its actual signature."""

import inspect
import json
import re
from pathlib import Path

import pytest

import treewright
from treewright import Hint, Phrase, Pipeline, Record, Sentence, Term, Word

PAGE_TEXT = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
ENTRY_BY_NAME = dict(re.findall(r"(?ms)^### `(\w+)`$(.*?)(?=^#)", PAGE_TEXT))
# Other packages of treewright use these, so they have no underscore.
INTERNAL_MEMBERS = {
    Phrase: "from_subtree",
    Term: "from_subtree",
    Pipeline: "fingerprint manifest parse_inputs with_options",
    Sentence: "clear_graph location predictions source_info term_entries extract_tree_chunks",
    Word: "index",
    Record: "text_format count index",
}


def format_signature(name, function):
    """Return the signature in the format of the page, without annotations and `self`."""
    parts = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in parts:
            parts.append("*")
        default = parameter.default
        default_text = json.dumps(default) if isinstance(default, str) else repr(default)
        parts.append(parameter.name + ("" if default is parameter.empty else f"={default_text}"))
    return f"{name}({', '.join(part for part in parts if part != 'self')})"


def iter_required_fragments(name, public_object, nlp):
    """Yield the signatures and member names that the entry of `name` must contain."""
    if inspect.isfunction(public_object) or public_object in (Hint, Record):
        yield format_signature(name, public_object)
    if inspect.isclass(public_object):
        owner = nlp if public_object is Pipeline else public_object
        members = [
            member for member in dir(owner) if member[0] != "_" or (member == "__call__" and owner is nlp)
        ]
        for member in set(members).difference(INTERNAL_MEMBERS.get(public_object, "").split()):
            value = getattr(owner, member)
            yield f"`{format_signature(member, value) if callable(value) else member}`"


@pytest.mark.parametrize("name", treewright.__all__)
def test_api_reference_documents_public_name(name, nlp):
    public_object = getattr(treewright, name)
    if inspect.isclass(public_object) and issubclass(public_object, Exception):
        assert f"\n| `{name}` |" in PAGE_TEXT
    else:
        entry = " ".join(ENTRY_BY_NAME[name].split())
        assert [
            fragment
            for fragment in iter_required_fragments(name, public_object, nlp)
            if fragment not in entry
        ] == []


def test_api_reference_has_no_stale_entries():
    assert set(ENTRY_BY_NAME) <= set(treewright.__all__)
