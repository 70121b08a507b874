"""Our rule in Kit's Asset Validator window, while that extension is on."""

from __future__ import annotations

from typing import Any

import omni.kit.app

from ..core.errors import contained
from ..nvidia_rule import CATEGORY, make_rule
from .teardown import Teardown


class RuleRegistration:
    def __init__(self) -> None:
        self._teardown = Teardown()
        manager = omni.kit.app.get_app().get_extension_manager()
        self._hooks: Any = manager.subscribe_to_extension_enable(  # this calls at once if it is on already
            on_enable_fn=lambda _: self._register(),
            on_disable_fn=lambda _: self._teardown.run(),
            ext_name="omni.asset_validator.core",
            hook_name="asset.pivot.validator rule",
        )

    def close(self) -> None:
        self._hooks = None
        self._teardown.run()

    def _register(self) -> None:
        with contained("Adding our rule to the Asset Validator"):
            import omni.asset_validator.core as validator

            rule = make_rule(validator)
            validator.registerRule(CATEGORY)(rule)
            self._teardown.add(validator.ValidationRulesRegistry.deregisterRule, rule)
