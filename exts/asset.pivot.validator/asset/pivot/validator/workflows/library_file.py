"""One file of a library run, inside the process that may crash."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pxr import Usd

from ..batch.outcome import Media, Outcome, RunOptions
from ..core.errors import AssetError
from ..core.files import Stamp, stamp
from ..core.paths import shown_like
from ..model.asset_report import AssetReport, Status
from ..model.file_structure import FileStructure
from ..model.findings import Code
from ..usd.read.arcs import read_structure
from ..usd.read.console import usd_session
from ..usd.read.opening import find_root
from ..usd.read.variant_view import variants_of_set
from .driver import Driver, run_now
from .sources import Opened, open_source
from .validating import Request, Validation, validate_stage, write_scratch_stage

_CLOCK_TICK_NS = 20_000_000


def validate_file(path: str, options: RunOptions, media: Media) -> Outcome:
    started_ns = time.time_ns()
    opened = open_source(path)
    reports = []
    files = {os.path.abspath(path)}
    structures = []
    with usd_session():
        for variants, stage in _stages(opened.stage, options):
            out = options.out if media else None
            request = Request(options.settings, options.prim, out, options.sweep_link, variants, media == Media.VIDEOS)
            try:
                validation = _validate(opened._replace(stage=stage), request, options)
            except AssetError as error:
                reports.append(replace(AssetReport.of_error(path, error), variants=variants))
                continue
            survey = validation.reading.survey
            reports.append(validation.report)
            files.update(validation.reading.asset.files)
            structures.append(read_structure(stage, [survey.prims[drawn] for drawn in survey.drawn]))
    stamps = {shown_like(file, path): stamp(file) for file in sorted(files)}
    is_repeatable = _is_repeatable(reports, stamps, started_ns) and all(map(os.path.isabs, files))
    return Outcome(tuple(reports), _as_one(structures, path), stamps if is_repeatable else None)


def _stages(stage: Usd.Stage, options: RunOptions) -> Iterator[tuple[dict[str, str], Usd.Stage]]:
    """The stage once for each variant of the set asked for, or once as it is."""
    name = options.variant_set
    has_variants = False
    for variant, view in variants_of_set(stage, find_root(stage, options.prim), name) if name else ():
        has_variants = True
        yield {name or "": variant}, view
    if not has_variants:
        yield {}, stage


def _validate(opened: Opened, request: Request, options: RunOptions) -> Validation:
    validation = run_now(validate_stage(opened, request, Driver()))
    if not (options.out and options.save_stage and validation.report.checks):
        return validation
    from .filming import media_folder

    name = f"{media_folder(validation.report)}/scratch.usda"
    write_scratch_stage(opened, validation, options.settings.for_path(opened.name), os.path.join(options.out, name))
    return validation._replace(report=replace(validation.report, scratch_stage=name))


def _as_one(structures: Sequence[FileStructure], path: str) -> FileStructure:
    """What was drawn in any variant was judged. Files are named as the user's own path is."""
    if not structures:
        return FileStructure()
    drawn_from: dict[str, int] = {}
    for structure in structures:
        for file, total in structure.drawn_from.items():
            name = shown_like(file, path)
            drawn_from[name] = max(total, drawn_from.get(name, 0))
    uses = tuple(use._replace(file=shown_like(use.file, path)) for use in structures[0].uses)
    return structures[0]._replace(uses=uses, drawn_from=drawn_from)


def _is_repeatable(reports: Sequence[AssetReport], stamps: Mapping[str, Stamp], started_ns: int) -> bool:
    # An error may lie in a file that was never reached, and a missing video may be there next time.
    if any(report.status == Status.ERROR or report.has(Code.NO_VIDEO) for report in reports):
        return False
    # A file that changed while it was read, or within one tick before, may not be what was measured.
    return all(value is None or value[-1] < started_ns - _CLOCK_TICK_NS for value in stamps.values())
