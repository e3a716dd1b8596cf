"""The checks behind docs/accuracy.md: scripts/witness and scripts/compare."""
