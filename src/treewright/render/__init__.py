"""Output for display and serialization: terminal trees, SVG, brackets, JSON and tables."""
