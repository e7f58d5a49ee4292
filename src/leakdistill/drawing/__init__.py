"""Pictures of graphs. They need no system package and no network, and their labels are always text."""
