"""A page of scores, and a picture of a run."""
