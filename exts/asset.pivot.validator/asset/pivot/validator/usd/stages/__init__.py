"""Stages that we author: the scratch stage, its preview, layouts and the line-up."""
