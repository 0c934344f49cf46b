"""The C++ sources. The package ships them because CuPy compiles the rules at run time."""
