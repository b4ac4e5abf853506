"""The tables of the bundled models reveal no addresses, long numbers or identity entries."""

import re

from treewright.model_format.directory import find_model_directory, read_model

# Round millions, such as the lemma of "2,000,000", identify nobody.
EMAIL_OR_PHONE_PATTERN = re.compile(r"\w@\w|\d{3}[-. ]\d{4}|\d{7}\b(?<!000000)")


def test_bundled_lemma_tables_have_no_private_or_identity_entries(model):
    lemmas = read_model(find_model_directory(model)).tables.lemmas
    entries = [
        entry
        for lang in lemmas.known
        for lemma_by_form in lemmas.get_known_lemmas(lang).values()
        for entry in lemma_by_form.items()
    ]
    assert len(entries) > 10_000
    assert [form for form, lemma in entries if form == lemma] == []
    assert [entry for entry in entries if EMAIL_OR_PHONE_PATTERN.search("\t".join(entry))] == []
