"""Our checks as a rule of NVIDIA's Asset Validator, which finds this module through an entry point."""

from __future__ import annotations

from pxr import Usd
from usd_validation_nvidia import BaseRuleChecker, CategoryRuleRegistry, Suggestion, register_rule

from .model.asset_report import Action, Reason, Status


class AssetPivotChecker(BaseRuleChecker):
    """An asset's origin is where it stands, turns or is mounted."""

    def CheckStage(self, stage: Usd.Stage) -> None:
        from .workflows.validating import validate

        report = validate(stage)
        root = stage.GetDefaultPrim() or stage
        if report.status == Status.ERROR:
            self._AddError(message=report.message, at=root)
        elif report.action == Action.MOVE:
            self._AddFailedCheck(message=report.message, at=root, suggestion=_suggestion(stage))
        elif report.action == Action.REVIEW:  # no suggestion: --fix applies them all unasked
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
    return Suggestion(callable=_move_pivot, message="Move the pivot as advised.", at=[stage.GetRootLayer()])


def _move_pivot(stage: Usd.Stage, location: object) -> None:
    from .workflows.fixing import fix

    fix(stage, "suggested")


plugin = Plugin()
