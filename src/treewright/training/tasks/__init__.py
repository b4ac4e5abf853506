"""The batches and losses of each network."""
