"""Component families: what a cluster says about its datapoints."""
