"""The task that trains the parser and the graph parser over one encoder."""

from random import Random

import numpy as np
import pytest
import torch
from support.helpers import build_conllu, parse_sentences
from support.toy_models import save_toy_encoder, write_toy_recipe

from treewright import InputError
from treewright.training.datasets.corpus import Corpus
from treewright.training.initialization import initialize_from_encoder
from treewright.training.recipe import GraphTrainingConfig
from treewright.training.recipe_loader import build_recipe
from treewright.training.tasks.joint_graph_parser import JointGraphParserTask
from treewright.training.tasks.parser import ParserTask

WITHOUT_GRAPH = build_conllu("1 dogs dog NOUN _ _ 2 nsubj", "2 watched watch VERB _ _ 0 root")
SHARED_SUBJECT = build_conllu(
    "1 dogs dog NOUN _ _ 2 nsubj 2:nsubj|3:nsubj",
    "2 watched watch VERB _ _ 0 root 0:root",
    "3 followed follow VERB _ _ 2 conj 2:conj",
)
LONG_WORD_COUNT = 80
# Each word depends on the previous one. The toy encoder reads this sentence in several windows.
LONG_SENTENCE = build_conllu(
    "1 dog dog NOUN _ _ 0 root 0:root",
    *(f"{head + 1} dog dog NOUN _ _ {head} conj {head}:conj" for head in range(1, LONG_WORD_COUNT)),
)
WITHOUT_GRAPH_INDEX, OWN_CONVENTIONS_INDEX, SHARED_SUBJECT_INDEX = range(3)


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    """The parser's task and the joint task, with untrained networks and without dropout."""
    directory = tmp_path_factory.mktemp("joint")
    header = f'encoder = "{save_toy_encoder(directory / "encoder").as_posix()}"'
    recipe = build_recipe(write_toy_recipe(directory, "", header), {})
    corpora = [
        Corpus("trees", "en", parse_sentences(WITHOUT_GRAPH)),
        Corpus("other", "en", parse_sentences(SHARED_SUBJECT), has_own_conventions=True),
        Corpus("graphs", "en", parse_sentences(SHARED_SUBJECT + LONG_SENTENCE)),
    ]
    model, networks, *_ = initialize_from_encoder(recipe, corpora, torch.device("cpu"), "utf-8")
    parser_task = ParserTask(
        model, networks, recipe.parser, corpora=corpora, dev_evaluator=None, pretrained_names=set()
    )
    joint_task = JointGraphParserTask(parser_task, model.manifest, GraphTrainingConfig(deps="gold"), corpora)
    joint_task.network.eval()
    return parser_task, joint_task


def build_tensor_batch(task, *window_indices):
    batch = task.build_batch(np.array(window_indices), Random(0))
    return {name: torch.from_numpy(values) for name, values in batch.items()}


def compute_total_graph_loss(tasks, *window_indices):
    parser_task, joint_task = tasks
    batch = build_tensor_batch(joint_task, *window_indices)
    return (joint_task.compute_loss(batch) - parser_task.compute_loss(batch)) * len(batch["word_rows"])


def test_build_batch_has_arcs_only_for_reference_sentences_with_graph(tasks):
    batch = build_tensor_batch(tasks[1], WITHOUT_GRAPH_INDEX, OWN_CONVENTIONS_INDEX, SHARED_SUBJECT_INDEX)
    assert batch["arcs"].tolist() == [[2, 1, 2, 0], [2, 1, 3, 0], [2, 2, 0, 1], [2, 3, 2, 2]]
    assert batch["has_graph"].any(dim=1).tolist() == [False, False, True]


def test_build_batch_omits_arc_whose_head_is_outside_window(tasks):
    parser_task, joint_task = tasks
    last_window = parser_task.windows[-1]
    assert last_window["preceding_word_count"] > 0
    arcs = build_tensor_batch(joint_task, -1)["arcs"]
    assert arcs[:, 1:3].tolist() == [[head + 1, head] for head in range(1, last_window["word_count"])]


@torch.no_grad()
def test_graph_loss_is_independent_of_padding(tasks):
    separate_losses = [compute_total_graph_loss(tasks, index) for index in (SHARED_SUBJECT_INDEX, -1)]
    padded_loss = compute_total_graph_loss(tasks, SHARED_SUBJECT_INDEX, -1, WITHOUT_GRAPH_INDEX)
    assert padded_loss.item() == pytest.approx(sum(separate_losses).item(), rel=1e-4)


def test_graph_loss_has_gradient_in_first_encoder_layer(tasks):
    weight = tasks[0].network.pieces.norm.weight
    (with_graph,) = torch.autograd.grad(compute_total_graph_loss(tasks, SHARED_SUBJECT_INDEX), weight)
    (without_graph,) = torch.autograd.grad(compute_total_graph_loss(tasks, WITHOUT_GRAPH_INDEX), weight)
    assert with_graph.norm() > 100 * without_graph.norm()


def test_build_recipe_rejects_train_encoder_with_frozen():
    overrides = {"from": "fast", "frozen": True, "treebank": [{"train": ["a.conllu"]}]}
    with pytest.raises(InputError, match="remove frozen or graph"):
        build_recipe(None, overrides | {"graph": {"train_encoder": True}})
