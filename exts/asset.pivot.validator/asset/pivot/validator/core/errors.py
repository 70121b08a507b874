"""Input that cannot be used is an exception. A defect in a usable asset is a Finding."""


class PivotError(Exception):
    """Base of every error that this package raises. The text is written for users."""


class SettingsError(PivotError):
    """A setting or an argument makes no sense."""


class AssetError(PivotError):
    """A file or stage cannot be measured."""


class OutputError(PivotError):
    """A result cannot be written."""


class CaptureError(PivotError):
    """Frames or videos cannot be made."""


class FixError(PivotError):
    """A fix was refused, and nothing changed."""


class Cancelled(BaseException):
    """Raised by a checkpoint to stop a run. Like KeyboardInterrupt, it passes `except Exception`."""


def describe(error: BaseException) -> str:
    """One line for users, also for an error that nobody foresaw."""
    if isinstance(error, MemoryError):
        return "it needs more memory than the limit allows."
    return str(error) if isinstance(error, PivotError) else f"{type(error).__name__}: {' '.join(str(error).split())}"
