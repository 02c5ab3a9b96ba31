"""The Python interface. `simulator` hands out its names on first use."""
