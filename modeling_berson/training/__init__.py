"""Training on `transformers.Trainer`, as `berson train` does it."""
