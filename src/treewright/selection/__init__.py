"""Selection of the sentences whose review finds the most parser errors for the effort."""
