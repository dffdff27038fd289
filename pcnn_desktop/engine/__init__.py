"""Neurons, kernels, waves, the record of a run, and its energy."""
