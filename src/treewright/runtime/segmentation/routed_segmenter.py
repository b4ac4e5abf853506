"""Segment each paragraph with either a fine-tuned model's own segmenter or that of its parent model."""

from collections.abc import Sequence

from treewright.model_format.directory import ModelData
from treewright.runtime.dictionary.entries import Dictionary
from treewright.runtime.features.language_router import LanguageRouter
from treewright.runtime.onnx_sessions import StageFunction
from treewright.runtime.segmentation.segmenter import Segmenter
from treewright.runtime.segmentation.text_segments import SegmentationResult, TextSegment


class RoutedSegmenter(Segmenter):
    """The segmenter of a model that has `parent_languages`."""

    def __init__(
        self,
        model: ModelData,
        stage_function: StageFunction,
        dictionary: Dictionary | None,
        parent_segmenter: Segmenter,
        router: LanguageRouter,
    ) -> None:
        super().__init__(model, stage_function, dictionary)
        self._parent_segmenter = parent_segmenter
        self._own_languages = model.manifest.own_languages
        self._router = router

    def segment_texts(
        self, segments: Sequence[TextSegment], lang: str | None = None
    ) -> list[SegmentationResult]:
        """Segment `segments` with the network for `lang`. If it is None, route each segment by its text."""
        is_own = [
            lang in self._own_languages if lang else self._router.score_text(segment.text) > 0
            for segment in segments
        ]
        results = {}
        for route, segment_texts in (
            (True, super().segment_texts),
            (False, self._parent_segmenter.segment_texts),
        ):
            if group := [segment for segment, value in zip(segments, is_own, strict=True) if value == route]:
                results[route] = iter(segment_texts(group, lang))
        return [next(results[route]) for route in is_own]
