"""Tests that need more than the engine skip on a developer's machine, and fail in CI."""

import importlib
import os

import pytest


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        missing(f"{name} is not installed")
