"""Time spaCy's en_core_web_sm on a file of paragraphs, and print the elapsed seconds. Used by `speed.py`."""

import sys
import time
from pathlib import Path

if __name__ == "__main__":
    # Thinc imports PyTorch if it is installed, which would more than double the start time of this model.
    sys.modules["torch"] = None
    import spacy

    path, process_count, batch_size = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    paragraphs = path.read_text(encoding="utf-8").split("\n\n")
    start_time = time.perf_counter()
    for _ in nlp.pipe(paragraphs, n_process=process_count, batch_size=batch_size):
        pass
    print(time.perf_counter() - start_time)
