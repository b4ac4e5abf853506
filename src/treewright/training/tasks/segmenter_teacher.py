"""The training task of the segmenter teacher, on the same examples as the segmenter."""

from typing import Any

from torch import Tensor

from treewright.arrays import Array, StageInputs
from treewright.model_format.directory import ModelData
from treewright.runtime.features.pretokenizer import Pretokens
from treewright.runtime.features.subwords import SubwordEncoder
from treewright.training.networks.segmenter_teacher import SegmenterTeacherNetwork, build_teacher_inputs
from treewright.training.recipe import SegmenterTeacherConfig
from treewright.training.tasks.segmenter import SegmenterTask

_PRETRAINED_PREFIXES = ("pieces.positions.", "pieces.norm.", "pieces.layers.")


class SegmenterTeacherTask(SegmenterTask):
    """Training of token and sentence boundaries over pretrained subword layers."""

    name = "segmenter-teacher"
    default_epoch_count = 3
    config: SegmenterTeacherConfig

    def __init__(
        self,
        model: ModelData,
        network: SegmenterTeacherNetwork,
        config: SegmenterTeacherConfig,
        **options: Any,
    ) -> None:
        """Prepare the corpora. `options` are the keyword parameters of `SegmenterTask`."""
        super().__init__(model, network, config, **options)
        self._teacher_network = network
        self._subword_encoder = SubwordEncoder(model.tokenizer, network.config.n_positions)

    def get_learning_rate(self, parameter_name: str) -> float:
        """Return the encoder's learning rate for a pretrained parameter, and otherwise the general rate."""
        if parameter_name.startswith(_PRETRAINED_PREFIXES):
            return self.config.encoder_learning_rate
        return self.config.learning_rate

    def _adapt_inputs(self, inputs: StageInputs, pretokens: Pretokens, rows: Array) -> StageInputs:
        return build_teacher_inputs(self._subword_encoder, inputs, pretokens, rows)

    def _encode_rows(self, batch: dict[str, Tensor]) -> Tensor:
        return self._teacher_network.encode_rows(batch)
