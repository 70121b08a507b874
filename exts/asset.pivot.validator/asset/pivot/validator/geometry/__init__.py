"""Shapes and transforms in numpy. Matrices are 4x4 and act on row vectors, as in Gf."""
