from monitor.alerts.admin import channels, deliveries, incidents, subscriptions

__all__ = ["channels", "deliveries", "incidents", "subscriptions"]
