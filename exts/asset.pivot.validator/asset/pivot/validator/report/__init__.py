"""Report files. Nothing here loads numpy or pxr."""
