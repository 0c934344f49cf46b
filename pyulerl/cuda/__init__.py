"""The batch calls on an NVIDIA GPU. CuPy compiles the same rules that the CPU runs, and caches the result."""
