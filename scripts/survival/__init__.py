"""What scripts/sweep and scripts/forms ask of booted kernels: to take lines, and survive them."""
