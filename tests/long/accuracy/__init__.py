"""The checks behind docs/accuracy.md: tests/long/witness and tests/long/compare."""
