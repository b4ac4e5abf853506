"""Sample texts for the end-to-end tests, and accessors for parse results in JSON."""

PROSE = (
    "The committee met on Tuesday to discuss the new bridge, which had been closed since March. "
    "Dr. Okafor said that the repairs would take at least two more years. Nobody was surprised."
)

MARKUP = "# not a comment\n_ a|b=c <script>"


def get_word_fields(document, *names):
    """Return the values of one field, or lists of several, for each word of each sentence."""
    return [
        [word[names[0]] if len(names) == 1 else [word[name] for name in names] for word in sentence["words"]]
        for sentence in document["sentences"]
    ]


def get_annotation(document):
    return get_word_fields(document, "lemma", "upos", "feats", "head", "deprel")
