"""Raw text for training the segmenter, reconstructed from treebanks and augmented."""
