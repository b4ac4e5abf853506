"""Detection and ranking of likely annotation errors in a treebank."""
