"""Experiment grids: training, evaluation and result tables for the settings and seeds in one TOML file."""
