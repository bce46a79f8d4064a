"""Fine-tuning an nnU-Net v2 with the topology losses."""
