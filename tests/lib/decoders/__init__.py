"""What other decoders say of instructions, for check-decoder."""
