"""The tables of the `alerts` app. They are here because features below it show incidents and deliveries too."""

from monitor.models.alerts.channels import Channel, FeedEntry, Subscription
from monitor.models.alerts.clippings import ClippingEntry
from monitor.models.alerts.deliveries import Delivery, DeliveryItem
from monitor.models.alerts.incidents import Incident
from monitor.models.alerts.norms import EffectReminder, NormFollowUp

__all__ = [
    "Channel",
    "ClippingEntry",
    "Delivery",
    "DeliveryItem",
    "EffectReminder",
    "FeedEntry",
    "Incident",
    "NormFollowUp",
    "Subscription",
]
