"""The one way out to the network: addresses, the guard, the HTTP client, pacing and robots.txt."""
