"""Map the arcs of a source through word links, following Shishkina and Lyashevskaya."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from treewright.document.sentence import Sentence
from treewright.transfer.alignment.linking import HIGH_CONFIDENCE_THRESHOLD, Link
from treewright.transfer.projection.label_rules import NON_HEAD_TAGS
from treewright.transfer.projection.tree_voting import ArcVote, WeightedVotes

# The confidence of an arc is multiplied by this for each unaligned ancestor that it skips.
_UNALIGNED_HEAD_FACTOR = 0.5
# The confidence factor of an arc between target words that are aligned with the same source word.
_GROUP_ARC_FACTOR = 0.4


class Correspondence:
    """A mapping from each aligned word of a parsed source or of the target to one word of the other.

    Word ids start at 1. If several words are aligned with the same word, their group is represented by its
    head, or otherwise by the word with the most confident link. With `prefer_content_words`, a group that
    is not one subtree is represented by the head of one of its subtrees, if possible a content word.
    """

    def __init__(
        self, source: Sentence, target: Sentence, links: Sequence[Link], *, prefer_content_words: bool = True
    ) -> None:
        self.source = source
        confidence_by_pair = {(link.source + 1, link.target + 1): link.confidence for link in links}
        source_groups, target_groups = defaultdict(list), defaultdict(list)
        for source_id, target_id in sorted(
            confidence_by_pair, key=confidence_by_pair.__getitem__, reverse=True
        ):
            source_groups[target_id].append(source_id)
            target_groups[source_id].append(target_id)
        select_group_head = partial(_select_group_head, prefer_content_words=prefer_content_words)
        self.source_by_target = {
            target_id: select_group_head(group, source) for target_id, group in source_groups.items()
        }
        self.target_by_source = {0: 0} | {
            source_id: select_group_head(group, target) for source_id, group in target_groups.items()
        }
        self.link_confidences = {0: 1.0} | {
            target_id: confidence_by_pair[group[0], target_id] for target_id, group in source_groups.items()
        }
        """The highest link confidence by target word id, so a shared link does not weaken its group."""
        self.confident_pairs = [link[:2] for link in links if link.confidence > HIGH_CONFIDENCE_THRESHOLD]
        """Zero-based (source, target) indices of the high-confidence links."""
        self.weight = ((2 * len(self.confident_pairs) + 1) / (len(source) + len(target) + 1)) ** 2
        """The literalness of the translation, from 0 to 1. A free translation predicts the tree less well."""

    def collect_votes(self) -> WeightedVotes:
        """Return one projected arc per aligned target word, weighted by the translation's literalness."""
        return WeightedVotes(list(self._iter_votes()), self.weight)

    def _iter_votes(self) -> Iterator[ArcVote]:
        source = self.source
        for target_id, source_id in self.source_by_target.items():
            confidence = self.link_confidences[target_id]
            if (group_head := self.target_by_source[source_id]) != target_id:
                yield ArcVote(target_id, group_head, None, _GROUP_ARC_FACTOR * confidence)
                continue
            if source.confidences:
                confidence *= source.confidences[source_id - 1]
            source_head = source.heads[source_id - 1] or 0
            # Skip the ancestors that are unaligned, and those that would make the word its own head.
            while self.target_by_source.get(source_head, target_id) == target_id:
                if source_head in self.target_by_source:
                    source_id = source_head
                else:
                    confidence *= _UNALIGNED_HEAD_FACTOR
                source_head = source.heads[source_head - 1] or 0
            target_head = self.target_by_source[source_head]
            confidence *= self.link_confidences[target_head]
            yield ArcVote(target_id, target_head, source.deprels[source_id - 1], confidence)


def _select_group_head(group: list[int], sentence: Sentence, *, prefer_content_words: bool) -> int:
    """Return the word id that represents `group`, which is sorted by decreasing link confidence."""
    if len(group) == 1:
        return group[0]
    subtree_roots = [word_id for word_id in group if sentence.heads[word_id - 1] not in group]
    if not prefer_content_words:
        return subtree_roots[0] if len(subtree_roots) == 1 else group[0]
    content_words = [word_id for word_id in subtree_roots if sentence.upos[word_id - 1] not in NON_HEAD_TAGS]
    return (content_words or subtree_roots)[0]
