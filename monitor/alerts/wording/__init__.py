"""The words of alerts and incidents."""
