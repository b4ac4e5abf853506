"""The PyTorch modules of the parser, segmenter, chunk tagger and graph parser."""
