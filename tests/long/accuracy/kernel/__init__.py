"""What the checks on real kernel code share: its C source, and recording it in a guest."""
