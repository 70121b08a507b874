"""The intent that an asset declares."""

from __future__ import annotations

import json
from contextlib import suppress

from pxr import Usd

from ...core.decisions import DecidedFix
from ...core.enums import INTENTS, Intent
from ...core.errors import SettingsError
from ...model.findings import Code, Finding

INTENT_KEY = "pivotValidator:intent"  # in the asset prim's customData
DECIDED_KEY = "pivotValidator:decided"  # beside it, as JSON


def intent_holder(root: Usd.Prim) -> Usd.Prim | None:
    """The prim that stores the intent: the asset prim, or the first root prim of a file with no default."""
    return next(iter(root.GetChildren()), None) if root.IsPseudoRoot() else root


def read_intent(root: Usd.Prim) -> tuple[Intent | None, list[Finding]]:
    holder = intent_holder(root)
    text = holder.GetCustomDataByKey(INTENT_KEY) if holder else None
    if holder is None or text is None:
        return None, []
    if isinstance(text, str) and text in INTENTS:
        return Intent(text), []
    message = f"The declared intent {text!r} is not one of {', '.join(INTENTS)}, and is ignored."
    return None, [Code.INTENT_UNKNOWN.at(holder.GetPath(), message)]


def read_decided(root: Usd.Prim) -> DecidedFix | None:
    """Only from the root layer: a file that refers to a fixed one has not had that fix itself."""
    holder = intent_holder(root)
    if holder is None or not holder.HasAuthoredCustomDataKey(DECIDED_KEY):
        return None
    spec = root.GetStage().GetRootLayer().GetPrimAtPath(holder.GetPath())
    group, key = DECIDED_KEY.split(":")
    with suppress(ValueError, TypeError, LookupError, SettingsError):  # someone has edited it by hand
        return DecidedFix.of_entry("", json.loads(spec.GetInfo("customData")[group][key])) if spec else None
    return None
