"""Opening files and turning stages into plain data. Nothing here edits a user's layer."""
