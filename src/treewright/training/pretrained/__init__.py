"""Load, prune and run pretrained encoders."""
