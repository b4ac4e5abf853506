"""The file format of a model directory."""
