"""Runs a Hugging Face encoder over packed tokens."""
