"""The graph parser's training targets: a file's DEPS, or those that the rules derive from its trees."""

from dataclasses import replace

from treewright.document.columns import Column
from treewright.document.enhanced_deps import has_complete_graph
from treewright.document.sentence import BLANK, Sentence, has_complete_tree
from treewright.model_format.manifest import Manifest
from treewright.rules.enhanced.enhancer import Enhancer
from treewright.rules.enhanced.label_encoding import ArcLabels, collapse_graph
from treewright.training.datasets.corpus import Corpus
from treewright.training.recipe import GraphTrainingConfig


def has_graph_target(config: GraphTrainingConfig, sentence: Sentence) -> bool:
    """Return whether `sentence` has a complete tree, and a complete graph if `config.deps` is "gold"."""
    return has_complete_tree(sentence) and (config.deps != "gold" or has_complete_graph(sentence))


class GraphTargetEncoder:
    """Encodes the graphs that `config.deps` selects. The DEPREL subtypes of `corpora` are not markers."""

    def __init__(self, manifest: Manifest, config: GraphTrainingConfig, corpora: list[Corpus]) -> None:
        self._ignores_gold_deps = config.deps == "rules"
        self._enhancer = Enhancer(config.profile, model_profiles=manifest.profiles)
        self._basic_deprels = frozenset(
            deprel for corpus in corpora for deprel in corpus.sentences.count_values(Column.DEPREL)
        )

    def encode_arcs(self, gold: Sentence, lang: str) -> ArcLabels:
        """Return the target arcs of `gold`, which must satisfy `has_graph_target`."""
        sentence = gold
        if self._ignores_gold_deps or not has_complete_graph(gold):
            sentence = replace(gold, deps=[BLANK] * len(gold), empty_nodes=[])
            sentence.deps, sentence.empty_nodes = self._enhancer.build_graph(sentence, lang).to_conllu_cells()
        return collapse_graph(sentence, self._basic_deprels, self._enhancer.load_profile(lang).markers)
