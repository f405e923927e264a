"""Breaks a real stack at random while a portal keeps changing, then checks that nothing was lost, doubled or stuck."""
