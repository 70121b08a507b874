"""The edit that stores an intent."""

from __future__ import annotations

from pxr import Usd

from ...core.errors import FixError
from ..read.intent import INTENT_KEY, intent_holder
from .patch import Entry, Patch


def intent_patch(root: Usd.Prim, intent: str | None) -> Patch:
    holder = intent_holder(root)
    if holder is None or holder.IsInstanceProxy():
        raise FixError("there is no editable prim to store the intent on.")
    group, key = INTENT_KEY.split(":")
    spec = root.GetStage().GetRootLayer().GetPrimAtPath(holder.GetPath())
    ours = dict(spec.GetInfo("customData").get(group, {})) if spec else {}
    ours.pop(key, None)
    if intent:
        ours[key] = str(intent)
    return {(str(holder.GetPath()), "customData"): Entry(group, ours or None)}
