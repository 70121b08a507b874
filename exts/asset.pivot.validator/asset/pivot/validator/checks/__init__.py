"""Judgements made from plain geometry, in metres with Z up."""
