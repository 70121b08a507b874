"""The edits that store an intent, or the decided fix that an asset has had."""

from __future__ import annotations

import json

from pxr import Usd

from ...core.decisions import DecidedFix
from ...core.errors import FixError
from ..read.intent import DECIDED_KEY, INTENT_KEY, intent_holder
from .patch import Entry, Patch


def intent_patch(root: Usd.Prim, intent: str | None) -> Patch:
    return _note_patch(root, INTENT_KEY, intent and str(intent))


def decided_patch(root: Usd.Prim, decided: DecidedFix) -> Patch:
    return _note_patch(root, DECIDED_KEY, json.dumps(decided.to_dict()))


def _note_patch(root: Usd.Prim, key_path: str, text: str | None) -> Patch:
    holder = intent_holder(root)
    if holder is None or holder.IsInstanceProxy():
        raise FixError("there is no editable prim to store the intent on.")
    group, key = key_path.split(":")
    spec = root.GetStage().GetRootLayer().GetPrimAtPath(holder.GetPath())
    ours = dict(spec.GetInfo("customData").get(group, {})) if spec else {}
    ours.pop(key, None)
    if text:
        ours[key] = text
    return {(str(holder.GetPath()), "customData"): Entry(group, ours or None)}
