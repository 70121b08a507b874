"""What an origin sits on: a module for each kind. Every tolerance is a share of the asset's size."""
