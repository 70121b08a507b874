"""Sizes past which an asset is refused. Time and memory limits are settings."""

MAX_POINTS = 200_000_000  # as stored; instancing does not multiply them
MAX_LISTED_INSTANCES = 20_000_000  # in one point instancer
MAX_INSTANCES = 250_000_000  # drawn shapes, with nested instancers multiplied out
MAX_PRIM_DEPTH = 1_000
MAX_INSTANCING_DEPTH = 32
MAX_LENGTH_M = 1e12
MAX_VARIANT_STATES = 2_000  # combinations of variants that one fix plans and measures
MAX_BAKED_KEYS = 50_000  # that a fix adds to one attribute under a frame that turns
MAX_CLIPS = 1_000_000  # that one clip template names
MAX_AUDIT_OBJECTS = 2_000_000
MAX_AUDIT_PAIRS = 50_000_000  # of objects near each other, seen from above
