"""One job, inside the process that may crash."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from dataclasses import replace

from pxr import Usd

from ..core.errors import AssetError, describe
from ..model.asset_report import AssetReport
from ..usd.read.arcs import files_used, is_material_library
from ..usd.read.opening import find_root, open_stage, usd_session
from ..workflows.validating import export_scratch, film, measure, media_folder, with_console
from .jobs import Job, Options, Outcome, failure, stamp

_CLOCK_TICK_NS = 20_000_000


def work(job: Job, options: Options) -> Outcome:
    started_ns = time.time_ns()
    files = {os.path.abspath(job.path)}
    try:
        outcome = _work(job, options, files)
    except Exception as error:
        return failure(job, describe(error), "unusable" if isinstance(error, AssetError) else "crashed")
    stamps = {file: stamp(file) for file in sorted(files)}
    # A file that changed while it was read, or within one tick before, may not be what was measured.
    is_settled = all(value is None or value[-1] < started_ns - _CLOCK_TICK_NS for value in stamps.values())
    lacks_video = any(finding["code"] == "no_video" for entry in outcome["entries"] for finding in entry["findings"])
    outcome["stamps"] = stamps if outcome["stamps"] is not None and is_settled and not lacks_video else None
    return outcome


def _work(job: Job, options: Options, files: set[str]) -> Outcome:
    with usd_session() as console:
        stage = open_stage(job.path)
        is_saved = not any(layer.dirty for layer in stage.GetUsedLayers() if not layer.anonymous)
        reports = [_report(variant, variants, job, options, files) for variants, variant in _variants(stage, options)]
        is_library = reports[0].reason == "not_visible" and is_material_library(stage)
        uses = files_used(stage.GetRootLayer())
    # An error may lie in a file that was never reached, and an "@" garbles the names of missing files.
    is_repeatable = is_saved and all(report.status != "error" for report in reports) and "@" not in "".join(files)
    entries = [with_console(report, console).to_dict() for report in reports]
    return {"entries": entries, "stamps": {} if is_repeatable else None, "uses": uses, "is_library": is_library}


def _report(stage: Usd.Stage, variants: dict[str, str], job: Job, options: Options, files: set[str]) -> AssetReport:
    settings, out = options.settings, options.out
    try:
        _, asset, report = measure(stage, settings, options.prim, job.path)
    except AssetError as error:
        return replace(AssetReport.of_error(job.path, error), variants=variants)
    files.update(asset.files)
    report = replace(report, variants=variants) if variants else report
    if out and options.save_stage and report.checks:
        report = replace(report, scratch_stage=f"{media_folder(report)}/scratch.usda")
        export_scratch(stage, asset, report, settings, os.path.join(out, report.scratch_stage or ""))
    return film(asset, report, settings, out, options.sweep_link) if out and job.video else report


def _variants(stage: Usd.Stage, options: Options) -> Iterator[tuple[dict[str, str], Usd.Stage]]:
    """The stage once for each variant of the set asked for, chosen on every prim that offers it."""
    name = options.variant_set
    prims = Usd.PrimRange(find_root(stage, options.prim)) if name else ()
    offers = {
        str(prim.GetPath()): prim.GetVariantSet(name).GetVariantNames() for prim in prims if prim.HasVariantSets()
    }
    variants = dict.fromkeys(variant for offered in offers.values() for variant in offered)
    if not (name and variants):
        yield {}, stage
        return
    from ..usd.edit.variants import VariantView

    view = VariantView(stage)
    for variant in variants:
        choices = {(path, name): variant for path, offered in offers.items() if variant in offered}
        yield {name: variant}, view.select(choices)
