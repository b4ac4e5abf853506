"""The container of a model's networks, and the type that describes a stage's inputs."""

import torch
from torch import nn

from treewright.model_format.directory import ModelData
from treewright.training.networks.parser import ParserNetwork
from treewright.training.networks.segmenter import SegmenterNetwork

Axes = tuple[str | int, ...]
StageSignature = dict[str, tuple[torch.dtype, Axes]]
"""The dtype and axes of each input of a stage. An axis with a name instead of a size is dynamic."""


class Networks(nn.Module):
    """The parser and the segmenter of a model. Each of their stages is exported as one ONNX graph."""

    def __init__(
        self, model: ModelData, *, parser_dropout: float = 0.0, segmenter_dropout: float = 0.0
    ) -> None:
        super().__init__()
        manifest, rule_count = model.manifest, len(model.tables.lemmas.rules)
        self.parser = ParserNetwork(manifest.encoder, manifest.labels, rule_count, parser_dropout)
        self.segmenter = SegmenterNetwork(manifest.segmenter, manifest.labels, segmenter_dropout)

    def get_stages(self, only_stage: str | None = None) -> dict[str, nn.Module]:
        """Return all stages by name, or only the one called `only_stage`."""
        stages = {"segmenter": self.segmenter, **dict(self.parser.named_children())}
        return {only_stage: stages[only_stage]} if only_stage else stages
