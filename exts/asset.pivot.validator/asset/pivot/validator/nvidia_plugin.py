"""What NVIDIA's Asset Validator finds through our entry point."""

from __future__ import annotations

import usd_validation_nvidia as validator

from .nvidia_rule import CATEGORY, make_rule

AssetPivotChecker = make_rule(validator)


class Plugin:
    def on_startup(self) -> None:
        validator.register_rule(CATEGORY)(AssetPivotChecker)

    def on_shutdown(self) -> None:
        validator.CategoryRuleRegistry().remove(AssetPivotChecker)


plugin = Plugin()
