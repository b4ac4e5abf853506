"""Cross-lingual transfer: translation, word alignment and annotation projection."""
