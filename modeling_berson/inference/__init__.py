"""What the pipeline does with a model."""
