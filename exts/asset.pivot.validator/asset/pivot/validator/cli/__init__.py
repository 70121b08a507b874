"""The pivot-validator command."""
