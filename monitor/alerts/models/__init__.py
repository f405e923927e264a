from monitor.alerts.models.channels import Channel, FeedEntry, Subscription
from monitor.alerts.models.deliveries import Delivery, DeliveryItem
from monitor.alerts.models.incidents import Incident

__all__ = ["Channel", "Delivery", "DeliveryItem", "FeedEntry", "Incident", "Subscription"]
