"""Schemas of `manifest.json` and `tables.json.gz`. Field names are stored keys, and must not change."""

import re
import struct
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, Literal
from zlib import crc32

from msgspec import Raw, Struct, field, json

# Version 2 adds `identity_hashes` and `extended_features`, and version 3 adds `fine_tuned_languages`,
# `parent_languages`, `profiles` and `router`. Their defaults describe a model of an earlier version.
FORMAT_VERSION = 3
UNKNOWN_LANGUAGE = "und"

PromptForm = Literal["extended", "paper"]
Scorer = Literal["bilinear", "paper"]
ChunkerNetwork = Literal["encoder", "bilstm"]
KnownLemmas = dict[str, dict[str, str]]
"""Maps a UPOS, and then a form, to its unique lemma."""


class Labels(Struct, kw_only=True):
    """The output classes of the network, in order. Class 0 of `upos`, `xpos` and `deprels` is "_"."""

    languages: list[str]
    upos: list[str]
    xpos: list[str]
    features: list[str]
    deprels: list[str]


class LabelUsage(Struct, kw_only=True):
    """The labels that occur in the treebanks of one language. `xpos` and `features` are keyed by UPOS."""

    upos: list[str] = []
    deprels: list[str] = []
    xpos: dict[str, list[str]] = {}
    features: dict[str, list[str]] = {}
    is_strict: bool = False
    """Whether most of the training trees follow the UD guidelines, which enables tree repair."""


class LemmaRule(Struct, frozen=True, order=True, array_like=True):
    """An edit of a lowercase form that replaces one prefix and one suffix."""

    old_prefix: str
    new_prefix: str
    old_suffix: str
    new_suffix: str


def is_non_commercial(licence: str) -> bool:
    """Return whether the name `licence` forbids commercial use, as "CC BY-NC 4.0" does."""
    return bool(
        re.search(
            r"(?<![a-z])NC(?![a-z])|non[- ]?commercial|(academic|research) (use|purposes)",
            licence,
            re.IGNORECASE,
        )
    )


def hash_form(form: str) -> int:
    """Return the value that represents a normalized, lowercase form in `LemmaTables.identity_hashes`."""
    return crc32(form.encode())


class LemmaTables(Struct, kw_only=True, dict=True):
    """Lemma lookup tables and edit rules. `rules` are the output classes of the `lemmas` stage."""

    rules: list[LemmaRule] = []
    rules_of_upos: dict[str, list[int]] = {}
    known: dict[str, Raw] = {}
    """The `KnownLemmas` of each language as JSON. Decoded lazily, because few inputs need all languages."""
    identity_hashes: dict[str, dict[str, bytes]] = {}
    """By language and UPOS, the hashes of forms that are their own lemma, as little-endian uint32."""
    apostrophes: dict[str, str] = {}
    """The apostrophe character that the lemmas of each language use."""

    @cached_property
    def _decoded_lemmas(self) -> dict[str, KnownLemmas]:
        return {}

    @cached_property
    def _decoded_hashes(self) -> dict[tuple[str, str], frozenset[int]]:
        return {}

    @cached_property
    def _decoded_words(self) -> dict[tuple[str, tuple[str, ...]], dict[str, frozenset[str]]]:
        return {}

    def get_known_lemmas(self, lang: str) -> KnownLemmas:
        """Return the lemma table of `lang`, which is empty for an unknown language."""
        if lang not in self._decoded_lemmas:
            self._decoded_lemmas[lang] = json.decode(self.known.get(lang, b"{}"), type=KnownLemmas)
        return self._decoded_lemmas[lang]

    def has_lemmas(self, lang: str) -> bool:
        """Return whether `lang` is lemmatized. An empty table marks a language whose data has no lemmas."""
        return bool(self.rules) and (lang not in self.known or bool(self.get_known_lemmas(lang)))

    def get_known_words(self, lang: str, tags: tuple[str, ...]) -> dict[str, frozenset[str]]:
        """Return the forms and lemmas of each of `tags`, without decoding the tables of the other tags."""
        if (lang, tags) not in self._decoded_words:
            raw_by_tag = json.decode(self.known.get(lang, b"{}"), type=dict[str, Raw])
            tables = {tag: json.decode(raw_by_tag.get(tag, b"{}"), type=dict[str, str]) for tag in tags}
            self._decoded_words[lang, tags] = {
                tag: frozenset([*table, *table.values()]) for tag, table in tables.items()
            }
        return self._decoded_words[lang, tags]

    def get_identity_hashes(self, lang: str, upos: str) -> frozenset[int]:
        """Return the `hash_form` values of the forms that are their own lemma with `upos` in `lang`."""
        if (lang, upos) not in self._decoded_hashes:
            packed = self.identity_hashes.get(lang, {}).get(upos, b"")
            self._decoded_hashes[lang, upos] = frozenset(struct.unpack(f"<{len(packed) // 4}I", packed))
        return self._decoded_hashes[lang, upos]

    def set_language(
        self, lang: str, known_lemmas: KnownLemmas, identity_hashes: Mapping[str, Collection[int]]
    ) -> None:
        """Replace the lookup table of `lang`. `identity_hashes` is keyed by UPOS."""
        self.known[lang] = Raw(json.encode(known_lemmas))
        self.identity_hashes[lang] = {
            upos: struct.pack(f"<{len(hashes)}I", *sorted(hashes)) for upos, hashes in identity_hashes.items()
        }
        self._decoded_lemmas.clear()
        self._decoded_hashes.clear()
        self._decoded_words.clear()


class MultiwordTables(Struct, kw_only=True):
    """The words of multiword tokens, keyed by the complete token, by suffix or by prefix.

    The first word of a suffix entry and the last word of a prefix entry are joined to the stem.
    """

    tokens: dict[str, list[str]] = {}
    suffixes: dict[str, list[str]] = {}
    prefixes: dict[str, list[str]] = {}


class RouterTable(Struct, kw_only=True):
    """Log-likelihood ratios of a fine-tuned network's languages against `Manifest.parent_languages`."""

    hashes: bytes
    """The sorted `hash_form` values of words and character n-grams, as little-endian uint32."""
    weights: bytes
    """The ratio for each of `hashes`, as little-endian float16."""
    unlisted_word_weight: float


class EncoderConfig(Struct, kw_only=True):
    """The dimensions of the parser network.

    The first `n_piece_layers` layers run over subwords, and the rest over words. The layers after
    `n_lower_layers` receive prompts. `embedding_width` is set only in a small network.
    """

    n_pieces: int
    n_positions: int
    width: int
    feedforward_width: int
    n_heads: int
    n_layers: int
    n_piece_layers: int
    n_lower_layers: int
    norm_epsilon: float
    prompt_form: PromptForm = "extended"
    scorer: Scorer = "bilinear"
    embedding_width: int | None = None

    @property
    def is_small(self) -> bool:
        """Whether this is a small network, which has no pretrained layers."""
        return self.embedding_width is not None


class SegmenterConfig(Struct, kw_only=True):
    """The dimensions of the segmenter network, and whether a token may contain whitespace."""

    n_buckets: int = 32768
    width: int = 128
    dilations: list[int] = field(default_factory=lambda: [1, 2, 4, 1, 8, 2])
    spaces_in_tokens: bool = False
    extended_features: bool = False
    """Whether the network was trained with line break classes, whole file paths and Portuguese mesoclisis."""


class ChunkerConfig(Struct, kw_only=True):
    """The network type and the IOB tags of the chunk tagger."""

    network: ChunkerNetwork
    tags: list[str]


class GraphParserConfig(Struct, kw_only=True):
    """The settings and labels of the enhanced graph parser. `usage` has the labels of each language."""

    second_order: bool
    labels: list[str]
    usage: dict[str, list[str]]


class Temperatures(Struct, kw_only=True):
    """The divisors of head and label scores that calibrate their probabilities on dev data."""

    head: float = 1.0
    label: float = 1.0


class Credit(Struct, kw_only=True, frozen=True):
    """The attribution of a treebank or a pretrained encoder."""

    name: str
    licence: str = ""
    url: str = ""


class Manifest(Struct, kw_only=True):
    """The schema of `manifest.json`."""

    format_version: int = FORMAT_VERSION
    name: str
    licence: str = ""
    credits: list[Credit] = []
    encoder: EncoderConfig
    segmenter: SegmenterConfig
    temperatures: Temperatures = field(default_factory=Temperatures)
    files: dict[str, str] = {}
    """The SHA-256 of every file that the model requires."""
    labels: Labels
    chunker: ChunkerConfig | None = None
    graph: GraphParserConfig | None = None
    fine_tuned_languages: list[str] = []
    """If not empty, the only ones of `labels.languages` that the network parses."""
    parent_languages: list[str] = []
    """The languages that the model in the subdirectory `parent` parses instead of this model's network."""
    profiles: dict[str, dict[str, Any]] = {}
    """By language, the enhancement settings that were learned from its treebanks."""

    @property
    def languages(self) -> list[str]:
        """All languages of the model."""
        return (
            sorted({*self.own_languages, *self.parent_languages})
            if self.parent_languages
            else self.own_languages
        )

    @property
    def allows_commercial_use(self) -> bool:
        """Whether the model states a licence, and it is not a non-commercial one."""
        return bool(self.licence) and not is_non_commercial(self.licence)

    @property
    def own_languages(self) -> list[str]:
        """The languages that the model's own network parses."""
        return self.fine_tuned_languages or self.labels.languages
