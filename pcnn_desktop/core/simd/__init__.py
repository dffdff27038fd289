"""Vectors for use inside kernels, where the compiler would not find them by itself.

LLVM turns these into the instructions of whatever processor it runs on. An array must be contiguous, and is
indexed as if flat. Unless a function says so, nothing checks that the array holds all the values.
"""
