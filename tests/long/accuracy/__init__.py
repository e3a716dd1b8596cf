"""The checks behind docs/measurements.md: tests/long/witness and tests/long/compare."""
