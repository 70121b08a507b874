"""Our checks as a rule of NVIDIA's Asset Validator, whose pip package and Kit extension have one interface."""

from __future__ import annotations

from typing import Any

from pxr import Usd

from .model.asset_report import Action, Reason, Status

CATEGORY = "Pivot"


def make_rule(validator: Any) -> type:
    """`validator` is the module that has BaseRuleChecker and Suggestion."""

    class AssetPivotChecker(validator.BaseRuleChecker):
        """An asset's origin is where it stands, turns or is mounted."""

        def CheckStage(self, stage: Usd.Stage) -> None:
            _check(self, stage, validator.Suggestion)

    return AssetPivotChecker


def _check(rule: Any, stage: Usd.Stage, suggestion_type: Any) -> None:
    from .workflows.validating import validate

    report = validate(stage)
    root = stage.GetDefaultPrim() or stage
    if report.status == Status.ERROR:
        rule._AddError(message=report.message, at=root)
    elif report.action == Action.MOVE:
        move = suggestion_type(callable=_move_pivot, message="Move the pivot as advised.", at=[stage.GetRootLayer()])
        rule._AddFailedCheck(message=report.message, at=root, suggestion=move)
    elif report.action == Action.REVIEW:  # no suggestion: --fix applies them all unasked
        rule._AddWarning(message=report.message, at=root)
    elif report.reason == Reason.INCOMPLETE:
        rule._AddFailedCheck(message=report.message, at=root)
    elif report.reason == Reason.NOT_VISIBLE:
        _add_info(rule, report.message, root)
    for finding in report.findings:
        prim = (finding.prim and stage.GetPrimAtPath(finding.prim)) or root
        if finding.needs_attention:
            rule._AddWarning(message=finding.message, at=prim)
        else:
            _add_info(rule, finding.message, prim)


def _add_info(rule: Any, message: str, at: object) -> None:
    if hasattr(rule, "_AddInfo"):  # older releases may have no such severity
        rule._AddInfo(message=message, at=at)


def _move_pivot(stage: Usd.Stage, location: object) -> None:
    from .workflows.fixing import fix

    fix(stage, "suggested")
