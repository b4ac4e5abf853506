"""Rule-based enhanced dependencies, with one module for each of the six UD enhancements."""
