"""The models that one engine serves. Each has a file with its settings and its NumPyro program."""
