"""Run the encoder, tag decoder and arc decoder: language, tags, lemmas and trees."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, chain, islice, pairwise

import numpy as np

from treewright.concurrency.batching import batch_by_length, batch_by_size
from treewright.concurrency.thread_pool import BatchMapper
from treewright.document.columns import Column
from treewright.document.extraction.terms import list_multiword_spans
from treewright.document.provenance import write_predicted_columns
from treewright.document.sentence import BLANK, get_column
from treewright.model_format.directory import ModelData
from treewright.runtime.dictionary.entries import Dictionary, Entries
from treewright.runtime.features.homoglyphs import replace_latin_homoglyphs
from treewright.runtime.features.prompts import Prompt
from treewright.runtime.onnx_sessions import StageFunctions
from treewright.runtime.parsing.arc_decoder import ArcDecoder, ArcDecoderInput, log_softmax
from treewright.runtime.parsing.encoder import Encoder
from treewright.runtime.parsing.label_decoder import HeadBatch, LabelDecoder
from treewright.runtime.parsing.sentence_state import EncodedSentence, ParseInput
from treewright.runtime.parsing.tag_decoder import PredictedTags, TagDecoder, build_label_mask

# Added, in nats, to each sentence's log probability of the majority language of its paragraph.
_PARAGRAPH_LANGUAGE_BONUS = 8.0
_WORD_BATCH_MULTIPLIER = 4  # The size of a batch for tags or labels, relative to `batch_rows`.
_EMPTY_PROMPT = Prompt()

_TagChange = tuple[EncodedSentence, int, str]
"""A sentence, a word index, and the UPOS that tree repair assigned to that word."""


class Parser:
    """Annotates sentences in place: `encode_and_detect_language`, then `predict_tags` and `predict_trees`."""

    def __init__(
        self,
        model: ModelData,
        stage_functions: StageFunctions,
        *,
        batch_rows: int,
        languages: Sequence[str] = (),
        argmax: bool = False,
    ) -> None:
        """Create the decoders. A non-empty `languages` restricts language detection to those codes."""
        self._batch_rows = batch_rows
        self._languages = model.manifest.labels.languages
        self._language_mask = build_label_mask(self._languages, languages or self._languages)
        self._tag_decoder = TagDecoder(model, stage_functions)
        self.encoder = Encoder(model, stage_functions, batch_rows)
        self.arc_decoder = ArcDecoder(model, stage_functions, argmax=argmax)
        self._label_decoder = LabelDecoder(model, self.arc_decoder, repair=not argmax)

    def annotate(self, parse_inputs: list[ParseInput]) -> None:
        """Predict the language and all unknown cells of the inputs, treated as one paragraph."""
        encoded_sentences = self.encode_and_detect_language([parse_inputs], None)
        self.predict_tags(encoded_sentences)
        self.predict_trees(encoded_sentences)

    def encode_and_detect_language(
        self,
        paragraphs: list[list[ParseInput]],
        lang: str | None,
        map_batches: BatchMapper = map,
        *,
        keep_subword_states: bool = False,
    ) -> list[EncodedSentence]:
        """Run the lower encoder layers and set `Sentence.lang`, detecting it if `lang` is None."""
        parse_inputs = list(chain.from_iterable(paragraphs))
        encoded_sentences = self.encoder.encode_sentences(
            parse_inputs, map_batches, keep_subword_states=keep_subword_states
        )
        if not encoded_sentences:
            return []
        if lang is None:
            paragraph_sizes = [len(paragraph) for paragraph in paragraphs if paragraph]
            language_indices = self._detect_languages(encoded_sentences, paragraph_sizes)
        else:
            language_indices = [self._languages.index(lang)] * len(encoded_sentences)
        for encoded, language_index in zip(encoded_sentences, language_indices, strict=True):
            encoded.language_index, encoded.sentence.lang = language_index, self._languages[language_index]
        return encoded_sentences

    def predict_tags(
        self,
        encoded_sentences: list[EncodedSentence],
        map_batches: BatchMapper = map,
        dictionary: Dictionary | None = None,
    ) -> None:
        """Predict the unknown UPOS, XPOS, FEATS and LEMMA cells, and set `upos_scores`.

        The cells that `dictionary` decides count as predictions, but its tags are added to `given_upos`.
        """
        batches = [
            batch
            for language_index in {encoded.language_index for encoded in encoded_sentences}
            for batch in batch_by_size(
                [encoded for encoded in encoded_sentences if encoded.language_index == language_index],
                lambda encoded: len(encoded.sentence),
                _WORD_BATCH_MULTIPLIER * self._batch_rows,
            )
        ]
        for batch, tags in zip(
            batches, map_batches(partial(self._decode_tags, dictionary=dictionary), batches), strict=True
        ):
            _write_tags(batch, tags)

    def predict_trees(
        self,
        encoded_sentences: list[EncodedSentence],
        map_batches: BatchMapper = map,
        *,
        prompted: bool = True,
    ) -> None:
        """Predict the unknown HEAD and DEPREL cells, and set `Sentence.confidences`.

        Hard hints always constrain decoding. With `prompted`, hints and given UPOS are also network inputs.
        """

        def decode_heads(batch: list[EncodedSentence]) -> HeadBatch:
            inputs = [build_arc_decoder_input(encoded, prompted) for encoded in batch]
            return batch, self.arc_decoder.decode_heads(inputs)

        batches = self.batch_for_arcs(encoded_sentences)
        batch_groups = batch_by_size(
            batches,
            lambda batch: len(batch) * (len(batch[0].sentence) + 1),
            _WORD_BATCH_MULTIPLIER * self._batch_rows,
        )
        # With a lazy `map_batches`, the vectors of only one group are in memory at a time.
        head_batches = iter(map_batches(decode_heads, batches))
        groups = (list(islice(head_batches, len(group))) for group in batch_groups)
        changes_by_language: dict[int, list[_TagChange]] = defaultdict(list)
        for encoded, tree, confidences in chain.from_iterable(
            map_batches(self._label_decoder.decode, groups)
        ):
            sentence, upos = encoded.sentence, tree.upos[1:]
            write_predicted_columns(sentence, {Column.HEAD: tree.heads[1:], Column.DEPREL: tree.deprels[1:]})
            sentence.confidences = confidences[1:]
            if upos != sentence.upos:
                changes_by_language[encoded.language_index] += [
                    (encoded, index, tag) for index, tag in enumerate(upos) if tag != sentence.upos[index]
                ]
        for language_index, changes in changes_by_language.items():
            self._apply_tag_changes(changes, language_index)

    def batch_for_arcs(self, encoded_sentences: list[EncodedSentence]) -> list[list[EncodedSentence]]:
        """Group sentences into the batches that `ArcDecoder` accepts."""
        return [
            [encoded_sentences[index] for index in batch]
            for batch in self.batch_indices_for_arcs(encoded_sentences)
        ]

    def batch_indices_for_arcs(self, encoded_sentences: list[EncodedSentence]) -> list[list[int]]:
        """Return the batches of `batch_for_arcs` as indices into `encoded_sentences`."""
        window_counts = [len(encoded.windows) for encoded in encoded_sentences]
        single_window_indices = [index for index, count in enumerate(window_counts) if count == 1]
        multi_window_batches = [[index] for index, count in enumerate(window_counts) if count > 1]
        return multi_window_batches + batch_by_length(
            single_window_indices, lambda index: len(encoded_sentences[index].sentence) + 1, self._batch_rows
        )

    def _detect_languages(
        self, encoded_sentences: list[EncodedSentence], paragraph_sizes: list[int]
    ) -> list[int]:
        """Return each sentence's language index: that of its paragraph, unless another scores far higher."""
        logits = np.array([encoded.language_scores for encoded in encoded_sentences])
        scores = log_softmax(logits + self._language_mask)
        votes = np.exp(scores) * np.array([[len(encoded.sentence)] for encoded in encoded_sentences])
        paragraph_languages = np.add.reduceat(votes, np.cumsum([0, *paragraph_sizes[:-1]])).argmax(axis=1)
        rows = np.arange(len(encoded_sentences))
        scores[rows, paragraph_languages.repeat(paragraph_sizes)] += _PARAGRAPH_LANGUAGE_BONUS
        return scores.argmax(axis=1).tolist()

    def _apply_tag_changes(self, changes: list[_TagChange], language_index: int) -> None:
        """Write the changed UPOS tags, and decode the other predicted tags of those words again."""
        states = np.array(
            [np.concatenate(list(encoded.iter_word_states()))[index] for encoded, index, _ in changes]
        )
        lang = self._languages[language_index]
        forms = [
            replace_latin_homoglyphs(encoded.sentence.forms, lang)[index] for encoded, index, _ in changes
        ]
        word_entries = [
            encoded.word_entries[index] if encoded.word_entries else () for encoded, index, _ in changes
        ]
        word_entries = [tuple(entry for entry in entries if not entry.upos) for entries in word_entries]
        tags = self._tag_decoder.decode(
            states, forms, language_index, [upos for *_, upos in changes], word_entries
        )
        for column, values in tags.columns.items():
            for (encoded, index, _), value in zip(changes, values, strict=True):
                sentence = encoded.sentence
                if sentence.predictions.has_cell(column, index):
                    get_column(sentence, column)[index] = value
                    sentence.predictions.record_prediction(column, index, value)

    def _decode_tags(
        self, batch: list[EncodedSentence], dictionary: Dictionary | None = None
    ) -> PredictedTags:
        sentences = [encoded.sentence for encoded in batch]
        sentence_forms = [replace_latin_homoglyphs(sentence.forms, sentence.lang) for sentence in sentences]
        word_entries: list[Entries] = []
        if dictionary:
            word_entries += chain.from_iterable(map(dictionary.find_word_entries, sentences, sentence_forms))
        return self._tag_decoder.decode(
            np.concatenate([states for encoded in batch for states in encoded.iter_word_states()]),
            list(chain.from_iterable(sentence_forms)),
            batch[0].language_index,
            list(chain.from_iterable([sentence.upos for sentence in sentences])),
            word_entries,
        )


def build_arc_decoder_input(encoded: EncodedSentence, prompted: bool) -> ArcDecoderInput:
    """Collect the states and constraints of one sentence. Without `prompted`, the prompt is empty."""
    prompt, term_spans = _EMPTY_PROMPT, []
    if prompted and (encoded.soft_hints or encoded.hard_hints or encoded.given_upos):
        prompt = Prompt([*encoded.soft_hints, *encoded.hard_hints], encoded.given_upos)
    if encoded.sentence.term_entries:
        term_spans = sorted(list_multiword_spans(encoded.sentence), key=lambda span: span[1] - span[0])
    return ArcDecoderInput(
        encoded.windows, encoded.states, encoded.language_index, prompt, encoded.hard_hints, term_spans
    )


def _write_tags(batch: list[EncodedSentence], tags: PredictedTags) -> None:
    word_ranges = pairwise(accumulate([len(encoded.sentence.forms) for encoded in batch], initial=0))
    for encoded, (start, end) in zip(batch, word_ranges, strict=True):
        write_predicted_columns(
            encoded.sentence, {column: values[start:end] for column, values in tags.columns.items()}
        )
        encoded.upos_scores = tags.upos_scores[start:end]
        encoded.word_entries = tags.word_entries[start:end]
        if any(encoded.word_entries):
            _add_listed_upos(encoded)


def _add_listed_upos(encoded: EncodedSentence) -> None:
    """Add to `given_upos` each tag on which all entries of its word agree, so that it prompts the parser."""
    given_upos = list(encoded.given_upos) or [BLANK] * len(encoded.sentence)
    for index, entries in enumerate(encoded.word_entries):
        if entries and (tag := entries[0].upos):
            for entry in entries:
                if entry.upos != tag:
                    break
            else:
                given_upos[index] = tag
    if given_upos.count(BLANK) < len(given_upos):
        encoded.given_upos = given_upos
