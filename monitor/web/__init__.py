"""What guards and watches the whole site: logins, refusals, headers, health and metrics."""
