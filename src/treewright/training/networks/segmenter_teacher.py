"""A segmenter over pretrained encoder layers. It is too slow for inference, and only labels text."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from treewright.arrays import Array, StageInputs
from treewright.errors import ModelError
from treewright.model_format.directory import ModelData
from treewright.model_format.manifest import EncoderConfig, Labels
from treewright.runtime.features.pretokenizer import Pretokens
from treewright.runtime.features.subwords import SubwordEncoder
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.onnx_sessions import StageFunction
from treewright.runtime.segmentation.segmenter import MULTIWORD_END, Segmenter
from treewright.runtime.segmentation.sentence_reader import SentenceReader
from treewright.training.datasets.parser_batches import build_length_mask, build_padding_mask
from treewright.training.networks.layers import Linear
from treewright.training.networks.parser import SubwordStage

SEGMENTER_TEACHER_FILE_NAME = "segmenter_teacher.safetensors"

_HIDDEN_WIDTH = 256
# A pre-token's context id (language, whitespace and line break) replaces this hashed feature.
_CONTEXT_FEATURE_INDEX = 1


class SegmenterTeacherNetwork(nn.Module):
    """The first `config.n_piece_layers` layers of an encoder, with the output heads of `SegmenterNetwork`."""

    def __init__(self, config: EncoderConfig, labels: Labels, dropout: float = 0.0) -> None:
        super().__init__()
        self.config = config
        self.pieces = SubwordStage(config, dropout)
        self.hidden = Linear(config.width, _HIDDEN_WIDTH)
        self.token = Linear(_HIDDEN_WIDTH, MULTIWORD_END + 1)
        self.sentence = Linear(_HIDDEN_WIDTH, 1)
        self.upos = Linear(_HIDDEN_WIDTH, len(labels.upos))
        self.language = Linear(_HIDDEN_WIDTH, len(labels.languages))

    def forward(self, **inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Return logits of token boundaries [rows, 3] and of sentence ends [rows]."""
        states = self.encode_rows(inputs)
        return self.token(states), self.sentence(states)[:, 0]

    def encode_rows(self, inputs: dict[str, Tensor]) -> Tensor:
        """Map the result of `build_teacher_inputs` to states [rows, width]."""
        vectors = self.pieces(*(inputs[name] for name in ("pieces", "spelling", "first", "last", "padding")))
        return functional.gelu(self.hidden(vectors))[inputs["word_by_row"]]


def build_teacher_inputs(
    subword_encoder: SubwordEncoder, segmenter_inputs: StageInputs, pretokens: Pretokens, rows: Array
) -> StageInputs:
    """Convert the results of `build_segmenter_inputs` to subword windows, with each pre-token as a word.

    `word_by_row` has the word whose state belongs in each of the segmenter's rows.
    """
    texts = pretokens.texts
    paragraph_bounds = [0, *(np.flatnonzero(np.diff(rows) > 1) + 1).tolist(), len(rows)]
    windows, output_words = [], []
    word_rows: list[int] = []  # -1 for the root of each window
    for start, end in pairwise(paragraph_bounds):
        for window in subword_encoder.split_into_windows(texts[start:end]):
            windows.append(window)
            first_word = len(word_rows) + 1
            output_words += [first_word + index - window.start for index in window.output_range]
            word_rows += [-1, *rows[start + window.start : start + window.end].tolist()]
    inputs = subword_encoder.build_inputs(windows)
    is_pretoken = np.array(word_rows) >= 0
    context_ids = segmenter_inputs["context"][word_rows]
    inputs["spelling"][is_pretoken, _CONTEXT_FEATURE_INDEX] = context_ids[is_pretoken]
    word_by_row = np.zeros(rows[-1] + 1, np.int64)
    word_by_row[rows] = output_words
    is_subword = build_length_mask(np.array([window.subword_count for window in windows]))
    return inputs | {"padding": build_padding_mask(is_subword), "word_by_row": word_by_row}


class _TeacherSegmenter(Segmenter):
    def __init__(self, model: ModelData, stage_function: StageFunction) -> None:
        # `manifest.segmenter` describes the exported segmenter, which may be an older model's.
        config = msgspec.structs.replace(model.manifest.segmenter, extended_features=True)
        manifest = msgspec.structs.replace(model.manifest, segmenter=config)
        super().__init__(ModelData(manifest, model.tokenizer, model.tables), stage_function)
        self._subword_encoder = SubwordEncoder(model.tokenizer, model.manifest.encoder.n_positions)

    def _adapt_inputs(self, inputs: StageInputs, pretokens: Pretokens, rows: Array) -> StageInputs:
        return build_teacher_inputs(self._subword_encoder, inputs, pretokens, rows)


class ModelWithSegmenterTeacher(LoadedModel):
    """A model whose `segmenter` stage function runs a `SegmenterTeacherNetwork`."""

    def create_reader(self, *arguments: Any, **options: Any) -> SentenceReader:
        """Create a sentence reader that passes subwords to the segmenter."""
        segmenter = _TeacherSegmenter(self.data, self.stage_functions["segmenter"])
        return super().create_reader(*arguments, **options)._replace(segmenter=segmenter)


def save_segmenter_teacher(network: SegmenterTeacherNetwork, path: Path) -> None:
    """Write the architecture of `network`, and its weights as float16."""
    weights = {name: weight.to("cpu", torch.float16) for name, weight in network.state_dict().items()}
    save_file(weights, path, {"config": msgspec.json.encode(network.config).decode()})


def load_segmenter_teacher(path: Path, labels: Labels) -> SegmenterTeacherNetwork:
    """Read a file that `save_segmenter_teacher` wrote."""
    try:
        with safe_open(path, "pt") as file:
            config = msgspec.json.decode(file.metadata()["config"], type=EncoderConfig)
    except SafetensorError as error:
        raise ModelError(f"{path}: corrupt ({error}); copy the model again") from None
    network = SegmenterTeacherNetwork(config, labels)
    network.load_state_dict(load_file(path))
    return network
