"""BART with structural adapters, and its batches."""
