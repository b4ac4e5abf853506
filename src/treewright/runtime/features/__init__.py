"""Network inputs, shared with training."""
