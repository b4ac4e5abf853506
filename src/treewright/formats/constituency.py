"""Read constituency trees in the AD, SimTreeML and Penn formats."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

from treewright.errors import InputError, TreewrightWarning
from treewright.filesystem.text_files import DEFAULT_ENCODING, PathLike, get_display_name, open_text

_MAX_TREE_DEPTH = 100
_SENTENCE_ID_PATTERN = re.compile(r"\b[A-Za-z]+\d+-\d+\b")
_AD_NODE_PATTERN = re.compile(r"(=*)[^\s:=]*:([^\s(]*)(?:\(.*\))?(?:\s+(\S+))?\s*")
_PENN_TOKEN_PATTERN = re.compile(r"[()]|[^\s()]+")
_PENN_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


@dataclass(slots=True)
class ConstituencyNode:
    """A phrase, or a word if it has a `text`. The category is lowercase."""

    category: str
    text: str = ""
    children: list["ConstituencyNode"] = field(default_factory=list)


ConstituencyTree = tuple[str | None, ConstituencyNode]
"""The sentence id, if there is one, and the root node."""


def read_constituency_trees(path: PathLike, encoding: str = DEFAULT_ENCODING) -> Iterator[ConstituencyTree]:
    """Read the trees of a file, detecting the format from its content."""
    with open_text(path, encoding) as stream:
        text = stream.read()
    name = get_display_name(path)
    if re.search(r"<(tree|t)\s", text):
        return _parse_xml_trees(text, name)
    lines = re.split(r"\r\n|\r|\n", text)
    if any(line.strip() == "A1" for line in lines):
        return _parse_ad_trees(lines, name)
    if re.search(r"\([^\s()]+\s+[^\s()]+\s*\)\s*\)", text):
        return _PennParser(name).parse_lines(lines)
    raise InputError(f"{name}: found no constituency trees in the AD, SimTreeML or Penn format")


def _find_sentence_id(text: str) -> str | None:
    match = _SENTENCE_ID_PATTERN.search(text)
    return match and match[0]


def _build_depth_error(location: str) -> InputError:
    return InputError(f"{location}: a tree is more than {_MAX_TREE_DEPTH} levels deep")


def _parse_ad_trees(lines: list[str], name: str) -> Iterator[ConstituencyTree]:
    """Parse the AD format, in which each leading `=` is one level. Only the first analysis, A1, is read."""
    stack: list[ConstituencyNode] = []
    root, sentence_id = ConstituencyNode(""), None
    for line_number, line in enumerate([*map(str.strip, lines), "</s>"], 1):
        if line in ("</s>", "&&") or (not line and root.children):
            if root.children:
                yield sentence_id, root
            root, stack = ConstituencyNode(""), []
            sentence_id = None
        elif re.fullmatch(r"A\d+", line):
            stack = [root] if line == "A1" else []
        elif not stack:
            sentence_id = sentence_id or _find_sentence_id(line)
        elif line:
            depth = len(line) - len(line.lstrip("="))
            if depth > _MAX_TREE_DEPTH:
                raise _build_depth_error(f"{name}:{line_number}")
            node = _parse_ad_node(line, depth)
            del stack[depth + 1 :]
            stack[-1].children.append(node)
            if not node.text:
                stack.append(node)


def _parse_ad_node(line: str, depth: int) -> ConstituencyNode:
    match = _AD_NODE_PATTERN.fullmatch(line)
    if match and match[2]:
        return ConstituencyNode(match[2].lower().strip("-"), match[3] or "")
    return ConstituencyNode("punct", line[depth:] or "=")


class _PennParser:
    """A stack-based parser of bracketed trees, with optional `#` header lines that contain sentence ids."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._stack: list[ConstituencyNode] = []
        self._sentence_id: str | None = None
        self._tree_line_number = 0
        self._previous_token = ""

    def parse_lines(self, lines: list[str]) -> Iterator[ConstituencyTree]:
        unclosed_line_numbers = []
        for line_number, line in enumerate(lines, 1):
            if self._stack and line.startswith("#") and _SENTENCE_ID_PATTERN.search(line):
                # The next header line interrupts a tree. Only a single-word tree is still complete.
                if self._stack[0].text:
                    yield self._sentence_id, self._stack[0]
                else:
                    unclosed_line_numbers.append(self._tree_line_number)
                self._stack = []
            if self._stack or line.lstrip().startswith("("):
                yield from self._parse_tokens(line, line_number)
            else:
                self._sentence_id = _find_sentence_id(line) or self._sentence_id
        if unclosed_line_numbers:
            warnings.warn(
                f"{self._name}:{unclosed_line_numbers[0]}: skipped {len(unclosed_line_numbers)} trees "
                "whose brackets are not closed",
                TreewrightWarning,
                stacklevel=2,
            )
        if self._stack:
            raise InputError(f"{self._name}:{self._tree_line_number}: this tree's brackets are not closed")

    def _parse_tokens(self, line: str, line_number: int) -> Iterator[ConstituencyTree]:
        for token in _PENN_TOKEN_PATTERN.findall(line):
            if token == "(":
                self._open_node(line_number)
            elif not self._stack:
                raise InputError(
                    f"{self._name}:{line_number}: {token!r:.60} is outside any tree; check the brackets"
                )
            elif token == ")":
                if root := self._close_node():
                    yield self._sentence_id, root
                    self._sentence_id = None
            elif self._previous_token == "(":
                self._stack[-1].category = _parse_penn_category(token)
            else:
                self._stack[-1].text += _PENN_ESCAPES.get(token, token)
            self._previous_token = token

    def _open_node(self, line_number: int) -> None:
        if not self._stack:
            self._tree_line_number = line_number
        self._stack.append(ConstituencyNode(""))
        if len(self._stack) > _MAX_TREE_DEPTH:
            raise _build_depth_error(f"{self._name}:{line_number}")

    def _close_node(self) -> ConstituencyNode | None:
        """Attach the innermost open node to its parent, or return it if it is the root."""
        node = self._stack.pop()
        if not (node.children or node.text or node.category.isalpha()):  # Floresta writes a comma as "(,)".
            node = ConstituencyNode("punct", node.category)
        if not self._stack:
            return node
        if node.category != "-none-":
            self._stack[-1].children.append(node)
        return None


def _parse_penn_category(label: str) -> str:
    """Return the category of a Penn label (`NP-SBJ=2`) or a Floresta label (`SUBJ+np`, `H+n:casa:F_S`)."""
    if match := re.match(r"[^+:]+[+:]([a-z]+(-[a-z]+)?)", label):
        return match[1]
    if label == "PRP":  # In lowercase, this would collide with Floresta's category for prepositions.
        return "pronoun"
    return (label if label.startswith("-") else re.split(r"[-=]", label)[0]).lower()


def _parse_xml_trees(text: str, name: str) -> Iterator[ConstituencyTree]:
    # The wrapper element allows a file without a single root, and prevents a DTD with entity definitions.
    body = re.sub(r"<\?xml.*?\?>|<!DOCTYPE[^>\[]*>", "", text, count=2)
    try:
        document = ElementTree.fromstring(f"<all>{body}</all>")
    except ElementTree.ParseError as error:
        raise InputError(f"{name}: not well-formed XML: {error}") from None
    for extract in list(document.iter("extract")) or [document]:
        trees = extract.findall("tree")
        # Only the first analysis of an extract is read.
        for tree in trees if extract is document else trees[:1]:
            yield _find_sentence_id(extract.findtext("source", "")), _convert_xml_element(tree, name, 0)


def _convert_xml_element(element: ElementTree.Element, name: str, depth: int) -> ConstituencyNode:
    if depth > _MAX_TREE_DEPTH:
        raise _build_depth_error(name)
    if element.tag == "punct":
        return ConstituencyNode("punct", element.get("ort", ""))
    children = [_convert_xml_element(child, name, depth + 1) for child in element]
    text = "" if children else (element.text or "").strip()
    return ConstituencyNode(element.get("cat", "").lower(), text, children)
