"""Everything that reads or authors USD."""
