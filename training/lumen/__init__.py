"""Training the network that measures a lumen."""
