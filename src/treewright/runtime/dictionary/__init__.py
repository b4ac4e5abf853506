"""The user's dictionary: its files, its entries, and its matches in raw text."""
