"""One report across sources, and sending it by e-mail on a schedule."""
