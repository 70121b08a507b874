"""The Isaac Sim extension. Only this package imports omni.kit, omni.usd, omni.replicator and carb."""

from .extension import PivotValidatorExtension
from .scripting import validate_files, validate_open_stage

__all__ = ["PivotValidatorExtension", "validate_files", "validate_open_stage"]
