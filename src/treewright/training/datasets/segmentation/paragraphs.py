"""Turn passages of a treebank into augmented paragraphs."""

from collections.abc import Iterable
from random import Random

from treewright.document.sentence import Sentence
from treewright.training.datasets.augmentation import (
    augment_forms,
    augment_spacing,
    find_ambiguous_contractions,
)
from treewright.training.datasets.segmentation.abbreviations import AbbreviationInserter
from treewright.training.datasets.segmentation.conventions import measure_conventions
from treewright.training.datasets.segmentation.layout import build_blocks, wrap_lines
from treewright.training.datasets.segmentation.rare_tokens import insert_mesoclisis, insert_rare_tokens
from treewright.training.datasets.segmentation.tokens import (
    TokenList,
    extract_tokens,
    replace_final_punctuation,
)

_SHUFFLE_PROBABILITY = 0.3  # prevents the network from memorizing sentence transitions
# User input often has a line break or a space where a treebank records a paragraph break, and lacks some
# full stops.
_KEEP_PARAGRAPH_BREAK_PROBABILITY = 0.6
_LINE_BREAK_PROBABILITY = 0.35  # for a paragraph break that is not kept
_INSERT_PARAGRAPH_BREAK_PROBABILITY = 0.03
_DROP_FULL_STOP_PROBABILITY = 0.03
_AMBIGUOUS_CONTRACTION_PROBABILITY = 0.15  # per word whose tag context admits one
_BLOCK_LAYOUT_PROBABILITY = 0.2
_WRAP_PROBABILITY = 0.15
# User input also includes single sentences, fragments and URLs in any language. If only one treebank had
# those, the network would assign every short text to that treebank's language.
_SINGLE_SENTENCE_PROBABILITY = 0.15
_FRAGMENT_PROBABILITY = 0.5
_INSERT_URL_PROBABILITY = 0.15
_PLACEHOLDER_URL = "a.org"
_MIN_FRAGMENT_SOURCE_TOKEN_COUNT = 5
_FRAGMENT_TOKEN_RANGE = (2, 7)
_FRAGMENT_CAPITALIZE_PROBABILITY = 0.7
_FRAGMENT_FINAL_PUNCTUATION_PROBABILITY = 0.7


class ParagraphSampler:
    """Augments the passages of one language, following the conventions of its `gold_sentences`.

    Abbreviations are mined from `text_lines`.
    """

    def __init__(self, lang: str, gold_sentences: list[Sentence], text_lines: Iterable[str]) -> None:
        self._has_mesoclisis = lang == "pt"
        self._contractions = find_ambiguous_contractions(gold_sentences)
        self._conventions = measure_conventions(gold_sentences)
        self._abbreviation_inserter = AbbreviationInserter(self._conventions, text_lines)

    def sample_paragraphs(self, passage: list[Sentence], rng: Random) -> list[list[TokenList]]:
        """Return paragraphs, each a list of sentences, with random order, layout and token edits."""
        if rng.random() < _SHUFFLE_PROBABILITY:
            passage = rng.sample(passage, len(passage))
        random_value = rng.random()
        if random_value < _BLOCK_LAYOUT_PROBABILITY:
            sentences = [self._augment_sentence(sentence, rng) for sentence in passage]
            split_index = rng.randrange(len(sentences))
            parts = filter(None, (sentences[:split_index], sentences[split_index:]))
            paragraphs = [build_blocks(part, self._conventions, rng) for part in parts]
        elif random_value < _BLOCK_LAYOUT_PROBABILITY + _SINGLE_SENTENCE_PROBABILITY:
            paragraphs = [[self._augment_sentence(sentence, rng, can_truncate=True)] for sentence in passage]
        else:
            paragraphs = self._group_sentences(passage, rng)
        for paragraph in paragraphs:
            if rng.random() < _WRAP_PROBABILITY:
                wrap_lines(paragraph, rng)
        return paragraphs

    def _group_sentences(self, passage: list[Sentence], rng: Random) -> list[list[TokenList]]:
        paragraphs: list[list[TokenList]] = []
        for sentence in passage:
            break_probability = (
                _KEEP_PARAGRAPH_BREAK_PROBABILITY
                if sentence.starts_paragraph
                else _INSERT_PARAGRAPH_BREAK_PROBABILITY
            )
            if not paragraphs or rng.random() < break_probability:
                paragraphs.append([])
            elif sentence.starts_paragraph and rng.random() < _LINE_BREAK_PROBABILITY:
                paragraphs[-1][-1][-1].separator = "\n"
            paragraphs[-1].append(self._augment_sentence(sentence, rng))
        return paragraphs

    def _augment_sentence(self, sentence: Sentence, rng: Random, *, can_truncate: bool = False) -> TokenList:
        tokens = extract_tokens(sentence)
        if self._contractions:
            self._substitute_contractions(sentence, tokens, rng)
        if self._has_mesoclisis:
            verbs = [
                lemma for lemma, tag in zip(sentence.lemmas, sentence.upos, strict=True) if tag == "VERB"
            ]
            insert_mesoclisis(tokens, verbs, rng)
        if len(tokens) > 2 and tokens[-1].form == "." and rng.random() < _DROP_FULL_STOP_PROBABILITY:
            tokens = replace_final_punctuation(tokens, "")
        can_truncate = can_truncate and len(tokens) >= _MIN_FRAGMENT_SOURCE_TOKEN_COUNT
        if can_truncate and rng.random() < _FRAGMENT_PROBABILITY:
            tokens = _sample_fragment(tokens, rng)
        tokens = insert_rare_tokens(tokens, self._conventions, rng)
        self._abbreviation_inserter.insert_abbreviations(tokens, rng)
        forms = augment_forms([token.form for token in tokens], rng)
        separators = augment_spacing(forms, [token.separator for token in tokens], rng)
        for token, form, separator in zip(tokens, forms, separators, strict=True):
            token.form, token.separator = form, separator
        url_index = rng.randrange(len(tokens))
        is_noun = tokens[url_index].upos in ("NOUN", "PROPN")
        if (
            is_noun
            and separators[url_index]
            and separators[url_index - 1]
            and rng.random() < _INSERT_URL_PROBABILITY
        ):
            tokens[url_index].form = _PLACEHOLDER_URL
        return tokens

    def _substitute_contractions(self, sentence: Sentence, tokens: TokenList, rng: Random) -> None:
        """Replace some single words by homographs of contractions, in place."""
        for token, source in zip(tokens[:-1], sentence.tokens, strict=False):
            candidates = self._contractions.get((token.upos, sentence.upos[source.last]))
            is_lowercase_word = source.first == source.last and token.form.islower()
            if candidates and is_lowercase_word and rng.random() < _AMBIGUOUS_CONTRACTION_PROBABILITY:
                token.form = rng.choice(candidates)


def _sample_fragment(tokens: TokenList, rng: Random) -> TokenList:
    """Sample a short range that starts after whitespace, often with the sentence's final punctuation."""
    start = rng.choice([0, *(index for index in range(1, len(tokens) - 2) if tokens[index - 1].separator)])
    fragment = tokens[start : min(start + rng.randint(*_FRAGMENT_TOKEN_RANGE), len(tokens) - 1)]
    if fragment[0].form.islower() and rng.random() < _FRAGMENT_CAPITALIZE_PROBABILITY:
        fragment[0].form = fragment[0].form.capitalize()
    can_punctuate = tokens[-1].form in (".", "!", "?") and fragment[-1].form[-1].isalpha()
    if can_punctuate and rng.random() < _FRAGMENT_FINAL_PUNCTUATION_PROBABILITY:
        return replace_final_punctuation(fragment, tokens[-1].form)
    return fragment
