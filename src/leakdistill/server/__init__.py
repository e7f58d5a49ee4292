"""The HTTP interface, and the explorer at its root."""
