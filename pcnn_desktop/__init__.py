"""Segment images with pulse-coupled neural networks."""
