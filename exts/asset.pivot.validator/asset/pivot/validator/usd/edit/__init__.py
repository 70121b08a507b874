"""A fix as data: planning it, proving it, applying it and saving it."""
