"""Kernels of the news model. docs/news.md has the model and the order of a sweep."""
