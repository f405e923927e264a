"""Where a request comes from, and what the audit log has lately seen."""

import ipaddress
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from audit.models import AuditEvent


def client_ip(request: HttpRequest) -> str:
    """The client's address. For IPv6, its /64: one subscriber holds all of it."""
    address = _parsed(request.META.get("REMOTE_ADDR", ""))
    if settings.SECURE_PROXY_SSL_HEADER and not (address and address.is_global):
        # Our proxy wrote the last entry; the client could have written any other.
        address = _parsed(request.headers.get("X-Forwarded-For", "").rpartition(",")[2]) or address
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return str(address or "")


def recent_events(action: str, period: timedelta) -> QuerySet[AuditEvent]:
    """The events of the last period. They are found by id, which is fast however long the log is."""
    # A clock that ran ahead may have dated some in the future.
    events = AuditEvent.objects.filter(action=action, occurred_at__lte=timezone.now())
    last_before = events.filter(occurred_at__lt=timezone.now() - period).values_list("pk", flat=True).first()
    return events.filter(pk__gt=last_before or 0)


def _parsed(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text.strip())
    except ValueError:
        return None
