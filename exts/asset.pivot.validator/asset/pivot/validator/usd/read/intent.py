"""The intent that an asset declares."""

from __future__ import annotations

from pxr import Usd

from ...core.enums import INTENTS, Intent
from ...model.findings import Code, Finding

INTENT_KEY = "pivotValidator:intent"  # in the asset prim's customData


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
