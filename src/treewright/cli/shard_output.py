"""Sharded output for `treewright parse --output-dir`."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from treewright.cli.output import OutputFormat, render_output
from treewright.formats.detection import MARKUP_FORMATS, InputFormat
from treewright.formats.records import Record
from treewright.formats.sources import InputSource
from treewright.pipeline import Pipeline
from treewright.progress import logger, track_progress
from treewright.render.json_output import OptionalFields
from treewright.shards.output_directory import open_output_directory, read_stored_settings
from treewright.shards.partitioning import Shard, ShardProcessor, partition_inputs

_SUFFIX_BY_FORMAT = {
    OutputFormat.conllu: "conllu",
    OutputFormat.json: "jsonl",
    OutputFormat.csv: "csv",
    OutputFormat.svg: "svg",
}


def write_shards(
    nlp: Pipeline,
    inputs: Iterable[InputSource | Record],
    output_directory_path: Path,
    *,
    input_format: InputFormat,
    output_format: OutputFormat,
    optional_fields: OptionalFields,
    field_names: tuple[str, ...],
    overwrite: bool,
    shard_size: int,
    ray_address: str | None,
    cpus_per_task: int,
) -> None:
    """Parse the shards that `output_directory_path` lacks, locally or on the cluster at `ray_address`."""
    render_shard = partial(
        render_output,
        output_format=output_format,
        id_stem=output_directory_path.name,
        optional_fields=optional_fields,
        field_names=field_names,
    )
    process_shard = ShardProcessor(nlp, render_shard, overwrite)
    # These keys are stored in _settings.json. Changing one prevents existing directories from resuming.
    output_settings = {
        "output": output_format,
        "phrases": optional_fields.phrases,
        "triples": optional_fields.triples,
        "overwrite": overwrite,
        "shard_size": shard_size,
        **({"keep_fields": field_names} if field_names else {}),
    }
    stored_settings = read_stored_settings(output_directory_path)
    if stored_settings is None or "detects_markup" in stored_settings:
        output_settings["detects_markup"] = True
    elif input_format == InputFormat.auto:  # Version 0.1.0 started this run, and read markup as plain text.
        inputs = map(_convert_markup_to_text_source, inputs)
    with ExitStack() as stack:
        if ray_address is not None:
            from treewright.integrations.ray_tasks import connect_to_cluster, run_shard_tasks

            stack.enter_context(connect_to_cluster(ray_address))
        suffix = _SUFFIX_BY_FORMAT.get(output_format, "txt")
        run_settings = nlp.fingerprint() | output_settings
        output_directory = stack.enter_context(
            open_output_directory(output_directory_path, suffix, run_settings)
        )
        shards = output_directory.iter_pending_shards(partition_inputs(inputs, shard_size))
        results: Iterator[tuple[Shard, Iterable[str]]]
        if ray_address is None:
            results = ((shard, process_shard(shard)) for shard in shards)
        else:
            results = run_shard_tasks(process_shard, shards, cpus_per_task)
        for shard, output in track_progress(
            results, "documents", get_size=lambda result: len(result[0].inputs)
        ):
            output_directory.write_shard(shard, output)
    if output_directory.skipped_count:
        logger.info(
            "treewright: shards that were already finished: %s", f"{output_directory.skipped_count:,}"
        )


def _convert_markup_to_text_source(item: InputSource | Record) -> InputSource | Record:
    is_markup = isinstance(item, InputSource) and item.format in MARKUP_FORMATS
    return item._replace(format=InputFormat.text) if is_markup else item
