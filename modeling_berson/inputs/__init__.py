"""What a caller passes, checked. Nothing here imports torch, so a command refuses bad input at once."""
