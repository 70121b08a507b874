"""Tests for omni.kit.test, which run only inside Isaac Sim."""

from .test_in_kit import TestInKit

__all__ = ["TestInKit"]
