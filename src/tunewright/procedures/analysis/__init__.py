"""From a table of runs to findings, for `screen`, `model` and `analyse`."""
