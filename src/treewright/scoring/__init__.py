"""Metrics of one system output against gold annotation."""
