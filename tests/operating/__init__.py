"""What operators rely on, tried on real processes."""
