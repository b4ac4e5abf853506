"""The training loop, with its optimizers, checkpoints and dev evaluation."""
