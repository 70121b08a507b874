"""The product's name and version. The manifest holds the only version number."""

import os

NAME = "asset-pivot-validator"


def _read_version() -> str:
    package = os.path.dirname(os.path.dirname(__file__))
    in_wheel = os.path.join(package, "extension.toml")
    in_extension = os.path.join(package, "..", "..", "..", "config", "extension.toml")
    with open(in_wheel if os.path.exists(in_wheel) else in_extension, encoding="utf-8") as manifest:
        return next(line.split('"')[1] for line in manifest if line.startswith("version = "))


VERSION = _read_version()
