"""Judging a laid-out scene from plain geometry, in metres with Z up."""
