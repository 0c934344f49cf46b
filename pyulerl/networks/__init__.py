"""The native networks: a compressor, and a recurrent controller after it."""
