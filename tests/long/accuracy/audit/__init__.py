"""Checks the values that probes record in real kernel code, by the source and the ABI alone."""
