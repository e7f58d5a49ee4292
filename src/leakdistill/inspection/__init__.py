"""Looking at what the leak does: decoding with the adapters on, and traces of the two passes."""
