"""Whether an asset stands upright, at its size, once a script has placed it. A module for each kind of fault."""
