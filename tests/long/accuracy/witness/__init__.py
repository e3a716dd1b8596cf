"""Generated programs whose variables are known at every line, run under our uprobes."""
