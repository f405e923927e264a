"""What every REST endpoint is built on. The endpoints are in each feature's `api`."""
