"""Judges what --explain says of failing system calls by what a logging kernel has seen of them."""
