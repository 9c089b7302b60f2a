"""Kernels for count vectors in epochs. Each epoch is a problem of its own, and all are solved in one batch."""
