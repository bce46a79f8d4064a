"""Training the network that measures a lumen across a gap."""
