"""Fixed stages that come before the learned part of a metric."""
