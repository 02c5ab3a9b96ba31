"""Play games at speed and count what happens. No files, no processes."""
