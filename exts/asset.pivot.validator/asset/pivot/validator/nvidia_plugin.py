"""Our checks as a rule of NVIDIA's Asset Validator, which finds this module through an entry point."""

from __future__ import annotations

from pxr import Usd
from usd_validation_nvidia import BaseRuleChecker, CategoryRuleRegistry, Suggestion, register_rule

from .model.asset_report import Reason, Status


class AssetPivotChecker(BaseRuleChecker):
    """An asset placed by its origin neither floats nor sinks, unless that origin is declared and confirmed."""

    def CheckStage(self, stage: Usd.Stage) -> None:
        from .workflows.validating import validate

        report = validate(stage)
        root = stage.GetDefaultPrim() or stage
        if report.status == Status.ERROR:
            self._AddError(message=report.message, at=root)
        elif report.reason == Reason.BELOW_THRESHOLD and not report.is_intended:
            if not (report.origin.declared or report.origin.looks_meant):
                self._AddFailedCheck(message=report.message, at=root, suggestion=_suggestion(stage))
            else:  # --fix applies every suggestion unasked, and this origin looks meant
                self._AddWarning(message=report.message, at=root)
        elif report.reason == Reason.INCOMPLETE:
            self._AddFailedCheck(message=report.message, at=root)
        elif report.reason == Reason.NOT_VISIBLE:
            self._AddInfo(message=report.message, at=root)
        for finding in report.findings:
            add = self._AddWarning if finding.needs_attention else self._AddInfo
            add(message=finding.message, at=(finding.prim and stage.GetPrimAtPath(finding.prim)) or root)


class Plugin:
    def on_startup(self) -> None:
        register_rule("Pivot")(AssetPivotChecker)

    def on_shutdown(self) -> None:
        CategoryRuleRegistry().remove(AssetPivotChecker)


def _suggestion(stage: Usd.Stage) -> Suggestion:
    return Suggestion(callable=_move_pivot, message="Move the pivot to the bottom centre.", at=[stage.GetRootLayer()])


def _move_pivot(stage: Usd.Stage, location: object) -> None:
    from .workflows.fixing import fix

    fix(stage, "base")


plugin = Plugin()
