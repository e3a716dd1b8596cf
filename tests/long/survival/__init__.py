"""What tests/long/sweep and tests/long/forms ask of booted kernels: to take lines, and survive them."""
