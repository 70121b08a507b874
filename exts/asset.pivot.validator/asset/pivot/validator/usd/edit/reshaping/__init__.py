"""Converting, turning and scaling an asset in its root layer."""
