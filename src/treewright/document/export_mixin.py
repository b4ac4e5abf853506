"""The conversion methods that sentences and documents share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from treewright.document.sentence import Document, Sentence


class ExportMixin:
    """The base class of `Sentence` and `Document`. Each method imports its writer from a higher layer."""

    __slots__ = ()

    def to_dict(self, *, phrases: bool = False, triples: bool = False) -> dict[str, Any]:
        """Return the data of the JSON output."""
        from treewright.render.json_output import OptionalFields, build_item_record

        return build_item_record(cast("Sentence | Document", self), OptionalFields(phrases, triples))

    def to_rows(self, *, phrases: bool = False, triples: bool = False) -> list[dict[str, Any]]:
        """Return a flat dictionary for each word, or for each triple, with the columns of the CSV output."""
        from treewright.render.json_output import OptionalFields
        from treewright.render.rows import build_rows

        return build_rows(cast("Sentence | Document", self), OptionalFields(phrases, triples))

    def to_conllu(self) -> str:
        """Return the text that `write` would write."""
        from treewright.formats.conllu import format_items

        return format_items([cast("Sentence | Document", self)])

    def _repr_html_(self) -> str:
        """Return the trees as HTML for Jupyter."""
        from treewright.formats.concatenation import flatten_sentences
        from treewright.render.svg import format_notebook_html

        return format_notebook_html(list(flatten_sentences(cast("Sentence | Document", self))))
