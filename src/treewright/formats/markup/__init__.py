"""Extract the prose of HTML and Markdown, with a map from its offsets to those of the source."""
