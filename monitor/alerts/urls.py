from django.urls import URLPattern, URLResolver, path

from monitor.alerts import feeds
from monitor.alerts.api import views
from monitor.alerts.norms.calendar_feed import calendar_feed
from monitor.api.base import routes

urlpatterns: list[URLPattern | URLResolver] = [
    routes(
        {
            "channels": views.ChannelViewSet,
            "subscriptions": views.SubscriptionViewSet,
            "incidents": views.IncidentViewSet,
            "deliveries": views.DeliveryViewSet,
        }
    ),
    path("feeds/<int:pk>/<slug:token>.atom", feeds.feed, name="alerts-feed"),
    path("feeds/<int:pk>/<slug:token>.ics", calendar_feed, name="alerts-calendar"),
]
