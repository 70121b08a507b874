"""The panel, written against omni.ui and a Host."""
