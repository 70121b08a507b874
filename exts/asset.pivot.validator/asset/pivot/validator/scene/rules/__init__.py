"""The rules of an audit. Each takes an Inspection and yields findings."""

from .gaps import gap_findings
from .overlap import overlap_findings
from .oversize import oversize_findings
from .scale import scale_findings
from .zones import zone_findings

RULES = (scale_findings, gap_findings, overlap_findings, zone_findings, oversize_findings)
