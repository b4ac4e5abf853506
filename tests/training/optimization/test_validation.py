"""Evaluation on dev data during training."""

from support.helpers import parse_sentences
from support.toy_models import build_toy_treebank

from treewright.model_format.directory import find_model_directory
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.options import Enhance, Options
from treewright.training.datasets.corpus import Corpus
from treewright.training.optimization.validation import DevEvaluator


def test_score_parser_changed_weights_are_not_hidden_by_cached_word_vectors():
    model = LoadedModel.from_directory(find_model_directory("fast"))
    scales = [0.0]

    def run_pieces_stage(inputs):
        return [scales[-1] * model.stage_functions["pieces"](inputs)[0]]

    corpus = Corpus("toy", "en", parse_sentences(build_toy_treebank(10)))
    stage_functions = {**model.stage_functions, "pieces": run_pieces_stage}
    evaluator = DevEvaluator([corpus], model.data, stage_functions, Options(enhance=Enhance.none, threads=1))
    initial_score, _ = evaluator.score_parser()
    scales.append(1.0)
    final_score, _ = evaluator.score_parser()
    assert final_score > initial_score
