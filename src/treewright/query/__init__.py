"""Search trees with requests in the syntax of Grew."""
