"""Frames and videos."""
