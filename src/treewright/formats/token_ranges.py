"""Write spans to MISC in the format of UDPipe: `TokenRange=start:end`."""

from treewright.document.attributes import replace_attribute
from treewright.document.sentence import Sentence


def add_token_ranges(sentence: Sentence) -> None:
    """Add `TokenRange=` to each token in place. The words of a multiword token are not changed.

    A sentence that was read from CoNLL-U has no spans and is not changed.
    """
    if not (spans := sentence.spans):
        return
    multiword_token_by_first_id = {token.first: token for token in sentence.multiword_tokens}
    for first_id, last_id, _, misc in sentence.tokens:
        misc = replace_attribute(misc, "TokenRange", f"{spans[first_id - 1][0]}:{spans[last_id - 1][1]}")
        if first_id in multiword_token_by_first_id:
            multiword_token_by_first_id[first_id].misc = misc
        else:
            sentence.misc[first_id - 1] = misc
