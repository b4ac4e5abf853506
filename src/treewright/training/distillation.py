"""Knowledge distillation: a slower, more accurate model parses raw text to produce training data."""

import hashlib
import multiprocessing
import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch

from treewright.concurrency.batching import group_into_blocks
from treewright.concurrency.thread_pool import map_ordered
from treewright.errors import TreewrightError
from treewright.filesystem.atomic_write import replace_file_atomically
from treewright.filesystem.checksums import compute_sha256
from treewright.filesystem.text_files import get_base_name, open_text
from treewright.formats.conllu import format_conllu, read
from treewright.model_format.directory import (
    MANIFEST_FILE_NAME,
    find_model_directory,
    find_network_directory,
    read_model,
)
from treewright.pipeline import Pipeline
from treewright.progress import logger, track_progress
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.onnx_sessions import open_stage_functions
from treewright.runtime.options import DEFAULT_BATCH_ROWS, Enhance, Options
from treewright.training.datasets.corpus import Corpus
from treewright.training.export.onnx_io import load_onnx_weights
from treewright.training.networks.devices import (
    create_torch_stage_function,
    create_torch_stage_functions,
    get_inference_batch_rows,
    select_device,
)
from treewright.training.networks.model import Networks
from treewright.training.networks.segmenter_teacher import (
    SEGMENTER_TEACHER_FILE_NAME,
    ModelWithSegmenterTeacher,
    load_segmenter_teacher,
)
from treewright.training.recipe import RawText

# A shard is the unit of work of a process, so an interruption discards at most one shard per process.
SHARD_CHARACTER_COUNT = 500_000

# A longer sentence is usually a list or a segmentation error.
_MAX_DISTILLED_SENTENCE_WORD_COUNT = 100
_CACHE_KEY_LENGTH = 12


class _Shard(NamedTuple):
    """Consecutive lines of raw text, and the path of their parses."""

    lines: list[str]
    path: Path


def label_with_teacher(
    teacher: str,
    raw_text: RawText,
    cache_directory: Path,
    device: torch.device,
    encoding: str,
    *,
    process_count: int = 1,
) -> list[Corpus]:
    """Return one corpus of the teacher's parses for each file of `raw_text`.

    The parses are stored in `cache_directory`, so that a resumed run does not repeat them.
    """
    teacher_directory = find_network_directory(find_model_directory(teacher), raw_text.lang)
    label_shard = partial(_label_shard, teacher_directory, raw_text.lang, device.type)
    corpora = []
    for path in raw_text.files:
        name = get_base_name(path).stem
        cache_path = (
            cache_directory / f"{name}-{_compute_cache_key(teacher_directory, path, raw_text)}.conllu"
        )
        if not cache_path.exists():
            logger.info(f"the teacher is parsing {path}")
            _label_lines(
                label_shard, _sample_lines(path, encoding, raw_text.words), cache_path, process_count
            )
        corpora.append(Corpus(name, raw_text.lang, read(cache_path), raw_text.weight, is_gold=False))
    return corpora


def _label_lines(
    label_shard: Callable[[_Shard, int | None], None],
    lines: Iterator[str],
    output_path: Path,
    process_count: int,
) -> None:
    """Label the shards that an earlier run did not complete, and concatenate all of them to `output_path`."""
    shard_directory = output_path.with_suffix(".shards")
    shard_directory.mkdir(parents=True, exist_ok=True)
    shards = (shard for shard in _split_into_shards(lines, shard_directory) if not shard.path.exists())
    first_shards = list(islice(shards, process_count))
    pending_shards = track_progress(chain(first_shards, shards), "shards")
    if len(first_shards) > 1:
        with _open_process_pool(len(first_shards)) as pool:
            results = map_ordered(
                lambda shard: pool.submit(label_shard, shard, 1).result,
                pending_shards,
                max_pending_count=2 * process_count,
            )
            for _ in results:
                pass
    else:
        for shard in pending_shards:
            label_shard(shard, None)
        _load_teacher.cache_clear()
    with replace_file_atomically(output_path) as temporary_path, temporary_path.open("wb") as output:
        for shard_path in sorted(shard_directory.glob("*.conllu")):
            output.write(shard_path.read_bytes())
    shutil.rmtree(shard_directory)


def _split_into_shards(lines: Iterator[str], shard_directory: Path) -> Iterator[_Shard]:
    blocks = group_into_blocks(lines, len, max_size=SHARD_CHARACTER_COUNT)
    return (_Shard(block, shard_directory / f"{index:08}.conllu") for index, block in enumerate(blocks))


@contextmanager
def _open_process_pool(process_count: int) -> Iterator[ProcessPoolExecutor]:
    # A forked process cannot use CUDA.
    pool = ProcessPoolExecutor(process_count, multiprocessing.get_context("spawn"), _initialize_worker)
    try:
        yield pool
    except BrokenProcessPool:
        raise TreewrightError(
            "a labelling process was killed, possibly because it ran out of memory; "
            f"lower processes (--processes) from {process_count}"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _initialize_worker() -> None:
    def exit_after_parent() -> None:
        parent_process = multiprocessing.parent_process()
        assert parent_process
        parent_process.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # exits without a traceback
    torch.set_num_threads(1)
    threading.Thread(target=exit_after_parent, daemon=True).start()


def _label_shard(
    model_directory: Path, lang: str, device_name: str, shard: _Shard, threads: int | None
) -> None:
    pipeline = _load_teacher(model_directory, lang, device_name, threads)
    sentences = chain.from_iterable(pipeline.pipe(shard.lines))
    text = "".join(
        format_conllu(sentence)
        for sentence in sentences
        if len(sentence) <= _MAX_DISTILLED_SENTENCE_WORD_COUNT
    )
    with replace_file_atomically(shard.path) as temporary_path:
        temporary_path.write_bytes(text.encode())


def _compute_cache_key(teacher_directory: Path, path: str, raw_text: RawText) -> str:
    teacher_paths = [
        teacher_directory / MANIFEST_FILE_NAME,
        *teacher_directory.glob(SEGMENTER_TEACHER_FILE_NAME),
    ]
    checksums = " ".join(map(compute_sha256, [*teacher_paths, Path(path)]))
    key = f"{checksums} {raw_text.lang} {raw_text.words}"
    return hashlib.sha256(key.encode()).hexdigest()[:_CACHE_KEY_LENGTH]


@lru_cache(maxsize=1)
def _load_teacher(model_directory: Path, lang: str, device_name: str, threads: int | None) -> Pipeline:
    """Return a pipeline that parses with ONNX Runtime on a CPU, and with PyTorch on a GPU."""
    model, device = read_model(model_directory), select_device(device_name)
    if device.type == "cpu":
        stage_functions, batch_rows = open_stage_functions(model_directory), DEFAULT_BATCH_ROWS
    else:
        networks = Networks(model)
        load_onnx_weights(networks, model_directory)
        stage_functions = create_torch_stage_functions(networks.to(device).eval())
        batch_rows, threads = get_inference_batch_rows(device), 1
    model_class = LoadedModel
    if (segmenter_path := model_directory / SEGMENTER_TEACHER_FILE_NAME).exists():
        segmenter = load_segmenter_teacher(segmenter_path, model.manifest.labels)
        stage_functions["segmenter"] = create_torch_stage_function(segmenter.to(device).eval())
        model_class = ModelWithSegmenterTeacher
    options = Options(lang=lang, enhance=Enhance.none, threads=threads, batch_rows=batch_rows)
    return Pipeline(model_class(model, stage_functions), options)


def _sample_lines(path: str, encoding: str, word_count: int | None) -> Iterator[str]:
    """Yield a uniform sample of lines with about `word_count` words, or all lines for None, in file order."""
    with open_text(path, encoding) as lines:
        sampling_rate = word_count / max(sum(len(line.split()) for line in lines), 1) if word_count else 1
    rng = Random(0)
    with open_text(path, encoding) as lines:
        yield from (line for line in lines if rng.random() < sampling_rate)
