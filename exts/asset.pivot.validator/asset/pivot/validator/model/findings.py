"""The catalogue of findings. `tools/update_catalogue.py` copies it into the schemas and the manual."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable
from typing import NamedTuple

from ..core.enums import Word
from ..core.paths import with_paths_like

_SHOWN_OF_A_KIND = 20


class Severity(Word):
    """Worst first."""

    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Code(Word):
    """Each code, with its usual severity and its meaning."""

    severity: Severity
    meaning: str

    def __new__(cls, value: str, severity: str = "warning", meaning: str = "") -> Code:
        code = str.__new__(cls, value)
        code._value_ = value
        code.severity = Severity(severity)
        code.meaning = meaning
        return code

    # Loading
    NOT_LOADED = "not_loaded", "error", "A layer, prototype or value clip that could hold geometry did not load."
    MISSING_MATERIAL = "missing_material", "warning", "A material library did not load. Only looks are affected."
    MISSING_TEXTURE = "missing_texture", "warning", "A texture was not found."
    EMPTY_LINK = (
        "empty_link",
        "info",
        "A link's `visuals` or `collisions` refers to a prim that the URDF importer never wrote.",
    )
    UNITS_LAYER = "units_layer", "info", "A `UnitsAdjust` sublayer, which Kit keeps only in memory, is listed."
    COMPOSITION_ERROR = "composition_error", "warning", "OpenUSD found a fault in composition that loses no geometry."
    USD_WARNING = "usd_warning", "warning", "What OpenUSD would have printed. A deprecation is `info`."

    # The file
    NO_DEFAULT_PRIM = "no_default_prim", "warning", "A plain reference to the file would be empty."
    PROTOTYPE_OUTSIDE = "prototype_outside", "warning", "A reference to the file would lose an instancer's prototypes."
    UNITS_UNAUTHORED = "units_unauthored", "warning", "OpenUSD's fallback, centimetres, was used."
    UP_AXIS_UNAUTHORED = "up_axis_unauthored", "warning", "OpenUSD's fallback, Y up, was used."
    STALE_EXTENT = "stale_extent", "warning", "An `extent` or `extentsHint` does not match the geometry."
    STALE_FIX = (
        "stale_fix",
        "warning",
        "A layer under an earlier fix has changed, and the fix hides that. Fixing again mends it.",
    )
    PIVOT_OP = "pivot_op", "info", "A pivot op, which does not affect placement."
    RESET_XFORM_STACK = "reset_xform_stack", "warning", "A prim would stay behind when the asset is placed."
    BROKEN_GEOMETRY = (
        "broken_geometry",
        "warning",
        "A proxy, collider or empty link is unusable. In an audit it is an `error`, and the object is left out.",
    )
    UNMEASURED_GEOMETRY = "unmeasured_geometry", "warning", "A volume or the like has no points to measure."

    # Placing the asset
    NEEDS_CONVERSION = "needs_conversion", "warning", "The file is not Z up in metres, and a spawn converts neither."
    BODY_FRAME = "body_frame", "warning", "The body that a reset places is off the pivot, or turned."
    NOT_UPRIGHT = "not_upright", "warning", "It is meant to stand, but leans or balances on an edge or a rim."
    STRAY_PART = "stray_part", "warning", "A small detached piece decides the box, or lies far from its link."
    EMBEDDED_GROUND = "embedded_ground", "warning", "A ground plane inside a prop or a robot decides the score."
    COLLIDER_MISMATCH = (
        "collider_mismatch",
        "warning",
        "A body's colliders are turned or shifted against what is drawn.",
    )
    CENTER_OF_MASS = "center_of_mass", "warning", "An authored centre of mass lies outside its body."
    IMPLAUSIBLE_UNITS = (
        "implausible_units",
        "warning",
        "The size cannot be right for such a thing, or its colliders are in other units.",
    )
    ROOT_TRANSFORM = (
        "root_transform",
        "warning",
        "A spawn replaces the default prim's transform. It is `info` for a scale op, which a spawn keeps.",
    )
    COLLIDER_BOTTOM = (
        "collider_bottom",
        "warning",
        "The colliders' bottom differs from the visible one by over 2% of the height.",
    )
    INTENT_UNCONFIRMED = "intent_unconfirmed", "warning", "The geometry rules out the declared intent."
    INTENT_UNKNOWN = "intent_unknown", "warning", "The declared intent is not a known one."

    # The kinematic chain
    JOINT_FRAMES_DISAGREE = (
        "joint_frames_disagree",
        "warning",
        "A joint's two frames differ, so its bodies will snap together.",
    )
    CHAIN_FLAT = "chain_flat", "warning", "A link is not nested under the link that it should move with."
    LINK_NOT_XFORMABLE = "link_not_xformable", "warning", "A link is a Scope, or typeless."
    LINK_ORIGIN_OFF_JOINT = (
        "link_origin_off_joint",
        "warning",
        "A link turns about a point far from where it meets its parent.",
    )
    LINK_OP_ORDER = (
        "link_op_order",
        "warning",
        "Rotate is listed before translate, so a link swings about the wrong point.",
    )

    # The run
    NO_VIDEO = "no_video", "info", "Why there is no video."
    CPU_VIDEO = "cpu_video", "info", "Why Isaac Sim's renderer did not make the videos, and the CPU renderer did."

    ODD_SIZE = "odd_size", "warning", "Line-up: it is 20 times larger or smaller than most of the others."

    # A scene's audit
    FLOATING = (
        "floating",
        "warning",
        "Audit: nothing holds an object up. Under 2 cm, or for a fixture without a ceiling, it is `info`.",
    )
    SUNK = "sunk", "warning", "Audit: an object is in the surface beneath it."
    OVERLAP = "overlap", "warning", "Audit: an object shares volume with another, or with a wall."
    SCALE = "scale", "warning", "Audit: an object is too large or too small by a unit factor."
    OUTSIDE_ZONE = "outside_zone", "warning", "Audit: an object is not wholly in its zone."
    ZONE_OVERLAP = "zone_overlap", "warning", "Audit: two zones share floor."
    TOO_LARGE = "too_large", "warning", "Audit: one object covers over 30% of the usable floor."

    def at(
        self, prim: object | None, message: str, severity: Severity | None = None, mend: str | None = None
    ) -> Finding:
        """A finding of this kind about a prim, given as a path, or about the whole file."""
        message += _how_to_mend(mend)
        return Finding(self, severity or self.severity, None if prim is None else str(prim), message, mend)


class Finding(NamedTuple):
    code: Code
    severity: Severity
    prim: str | None
    message: str
    mend: str | None = None  # the flags of a fix that would mend it
    waived: bool = False

    @property
    def needs_attention(self) -> bool:
        return self.severity != Severity.INFO

    @property
    def line(self) -> str:
        """The message, after the prim that it is about."""
        return f"{self.prim}: {self.message}" if self.prim else self.message

    @property
    def fact(self) -> str:
        """The message without its command-line flags, for where there is a button in their place."""
        return self.message.removesuffix(_how_to_mend(self.mend))


def _how_to_mend(flags: str | None) -> str:
    return f" Mend it with {flags}." if flags else ""


def with_waivers(findings: Iterable[Finding], codes: Container[str]) -> tuple[Finding, ...]:
    """A finding that is waived stays in the report, as info."""
    return tuple(
        finding._replace(severity=Severity.INFO, waived=True) if finding.code in codes else finding
        for finding in findings
    )


def shown_to_user(findings: Iterable[Finding], given: str) -> list[Finding]:
    """With the absolute paths that OpenUSD puts in its messages named as the user's own path is."""
    return [finding._replace(message=with_paths_like(finding.message, given)) for finding in findings]


def ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each finding once, worst first, with a long run of one kind cut short."""
    totals: Counter[Code] = Counter()
    kept = []
    for finding in dict.fromkeys(findings):
        totals[finding.code] += 1
        if totals[finding.code] <= _SHOWN_OF_A_KIND:
            kept.append(finding)
    for code, total in totals.items():
        if total > _SHOWN_OF_A_KIND:
            kept.append(code.at(None, f"{total - _SHOWN_OF_A_KIND:,} more of this kind are not listed.", Severity.INFO))
    order = list(Severity)
    return tuple(sorted(kept, key=lambda finding: order.index(finding.severity)))
