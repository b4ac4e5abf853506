"""The stage that adds chunk tags, from trees or from the chunk tagger."""

from itertools import chain

from treewright.concurrency.batching import batch_by_length
from treewright.document.extraction.chunk_tags import decode_iob_tags, encode_iob_tags, get_chunk_tags
from treewright.document.extraction.terms import merge_term_chunks
from treewright.document.provenance import (
    write_predicted_chunks,
)
from treewright.document.sentence import has_complete_tree
from treewright.errors import InputError
from treewright.runtime.annotation.blocks import StageContext
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.parsing.chunk_tagger import ChunkTagger, build_chunker_input
from treewright.runtime.parsing.sentence_state import EncodedSentence


class ChunkStage:
    """Writes chunk tags to MISC."""

    def __init__(self, model: LoadedModel, batch_rows: int) -> None:
        manifest = self._manifest = model.data.manifest
        self._batch_rows = batch_rows
        self._chunk_tagger = (
            ChunkTagger(manifest.chunker, model.stage_functions) if manifest.chunker else None
        )

    def add_chunks(self, context: StageContext) -> None:
        """Extract chunks from the sentences that have a tree, and run the chunk tagger on the others."""
        for sentence in context.block.sentences:
            if has_complete_tree(sentence) and not any(get_chunk_tags(sentence.misc)):
                write_predicted_chunks(
                    sentence, encode_iob_tags(sentence.extract_tree_chunks(), len(sentence))
                )
        unparsed_sentences = [
            encoded for encoded in context.encoded_sentences if not has_complete_tree(encoded.sentence)
        ]
        if not unparsed_sentences:
            return
        config, chunk_tagger = self._manifest.chunker, self._chunk_tagger
        if config is None or chunk_tagger is None:
            raise InputError(
                f"the model {self._manifest.name} has no chunk tagger; "
                "use the parse task with chunks (--chunks)"
            )

        def tag_batch(batch: list[EncodedSentence]) -> list[list[str]]:
            return chunk_tagger.predict_tags([build_chunker_input(encoded, config) for encoded in batch])

        batches = batch_by_length(unparsed_sentences, lambda encoded: len(encoded.sentence), self._batch_rows)
        tag_batches = context.map_batches(tag_batch, batches)
        for encoded, tags in zip(chain(*batches), chain(*tag_batches), strict=True):
            sentence = encoded.sentence
            if sentence.term_entries:
                chunks = merge_term_chunks(list(decode_iob_tags(tags)), sentence.term_entries, sentence.heads)
                tags = encode_iob_tags(chunks, len(sentence))
            write_predicted_chunks(sentence, tags)
