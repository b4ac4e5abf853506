"""Adapters for other libraries. Each requires the extra with the same name as the library."""
