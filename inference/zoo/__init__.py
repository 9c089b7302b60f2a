"""One sweep for every model that differs only in what its groups share."""
