"""Degree-of-Sharing strings (Mitra, 2015): their grammar, and what they mean in words and in a diagram."""

from .string import DoS

__all__ = ["DoS"]
