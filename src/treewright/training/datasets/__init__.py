"""Training data: treebanks, label inventories, augmentation and hint sampling."""
