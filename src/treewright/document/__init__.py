"""The data model: sentences, words and hints. Standard library only."""
