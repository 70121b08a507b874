"""What each check of readiness is given."""

from __future__ import annotations

from typing import NamedTuple

from ...model.asset import Asset
from ...model.asset_report import Origin
from ..origins.clues import Clues
from .placing import Placing


class Measured(NamedTuple):
    asset: Asset
    clues: Clues
    origin: Origin
    placing: Placing
