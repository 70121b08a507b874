"""Runs over many files. The coordinating process loads neither numpy nor pxr."""
