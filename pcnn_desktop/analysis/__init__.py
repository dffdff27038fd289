"""Scores, clean-up and measurements of label images."""
