"""Annotation that no model would predict, so that tests can detect whether it was preserved."""

from support.helpers import build_conllu

GAPPING_CONLLU = build_conllu(
    "# newdoc id = orders",
    "# sent_id = gapped",
    "# text = Ann didn't order tea, Bo coffee.",
    "# text_pt = A Ann não pediu chá",
    "1 Ann Ann PROPN n1 Number=Sing 4 nsubj 4:nsubj Gloss=a|Gloss=b|bare",
    "2-3 didn't",
    "2 did do AUX v1 _ 4 aux 4:aux",
    "3 n't not PART p _ 4 advmod 4:advmod",
    "4 order order VERB v2 _ 0 root 0:root",
    "5 tea tea NOUN n2 _ 4 obj 4:obj|4:obl:own SpaceAfter=No",
    "6 , , PUNCT c _ 7 punct 7.1:punct",
    "7 Bo Bo PROPN n1 _ 4 conj 7.1:nsubj",
    "7.1 order order VERB v2 _ _ _ 4:conj CopyOf=4",
    "8 coffee coffee NOUN n2 _ 7 orphan 7.1:obj SpaceAfter=No",
    "9 . . PUNCT s _ 4 punct 4:punct",
)
IMPLAUSIBLE_TREE = build_conllu(
    "# sent_id = odd",
    "# text = Dogs chased cats",
    "# text_pt = Cães perseguem gatos",
    "1 Dogs dog NOUN n2 _ 0 root 0:root",
    "2 chased chase VERB v2 _ 1 dep 1:dep",
    "3 cats cat NOUN n2 _ 1 dep 1:dep",
)


def add_status_comment(text, status):
    return text.replace("\n1\t", f"\n# status = {status}\n1\t")
