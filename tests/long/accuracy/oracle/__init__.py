"""A second reading of the DWARF, from llvm-dwarfdump and readelf, that shares nothing with ours."""
