"""Which words each concept, constant and relation of a graph stands for."""
