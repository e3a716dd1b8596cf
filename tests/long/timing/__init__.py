"""The parts of tests/long/bench."""
