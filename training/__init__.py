"""Fine-tuning, the study, its statistics and the perturbation study. Each runs as `python -m training.NAME`."""
