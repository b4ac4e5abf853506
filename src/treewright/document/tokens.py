"""The rows of a sentence that are not words, and its surface tokens."""

from typing import NamedTuple


class MultiwordToken(NamedTuple):
    """A token that consists of the words `first` to `last`; `cells` is its row from FORM to MISC."""

    first: int
    last: int
    cells: list[str]

    @property
    def form(self) -> str:
        """The FORM cell."""
        return self.cells[0]

    @property
    def misc(self) -> str:
        """The MISC cell."""
        return self.cells[-1]

    @misc.setter
    def misc(self, value: str) -> None:
        self.cells[-1] = value


class EmptyNode(NamedTuple):
    """A node of the enhanced graph that follows word `after`; `cells` is its row from ID to MISC."""

    after: int
    cells: list[str]

    @property
    def id(self) -> str:
        """The ID cell, such as `4.1`."""
        return self.cells[0]

    @property
    def form(self) -> str:
        """The FORM cell."""
        return self.cells[1]

    @property
    def lemma(self) -> str:
        """The LEMMA cell."""
        return self.cells[2]

    @property
    def upos(self) -> str:
        """The UPOS cell."""
        return self.cells[3]

    @property
    def feats(self) -> str:
        """The FEATS cell."""
        return self.cells[5]

    @property
    def deps(self) -> str:
        """The DEPS cell."""
        return self.cells[8]

    @deps.setter
    def deps(self, value: str) -> None:
        self.cells[8] = value

    @property
    def misc(self) -> str:
        """The MISC cell."""
        return self.cells[-1]

    @misc.setter
    def misc(self, value: str) -> None:
        self.cells[-1] = value


class Token(NamedTuple):
    """A surface token: one word, or a multiword token over the words `first` to `last`."""

    first: int
    last: int
    form: str
    misc: str
