"""Readers and writers of file formats. Standard library only."""
