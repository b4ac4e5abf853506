"""Grammars, lexicons, guidelines and enhancement rules. Language-specific data is in `languages/CODE/`."""
