"""Checks that line events are true, on system calls whose way through the source is known."""
