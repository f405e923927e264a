"""Legislators, parties, bodies, matters and votes, whichever house they came from."""
