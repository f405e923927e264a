"""Whether DATTA itself works: /healthz, metrics, `datta status` and the watchdog."""
