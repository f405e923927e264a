"""This process's handles on Redis and on the network."""

import resource
from functools import cache

import redis
from django.conf import settings

from monitor.net.client import Client
from monitor.net.guard import AddressGuard

OPEN_FILES = 8192  # libcurl takes three for each connection, and the usual soft limit is 1,024


@cache
def redis_client() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_timeout=5, socket_connect_timeout=3)


def address_guard() -> AddressGuard:
    return AddressGuard(settings.DATTA_ALLOWED_NETWORKS)


def user_agent() -> str:
    contact = settings.DATTA_CONTACT or settings.DATTA_BASE_URL
    return f"Mozilla/5.0 (compatible; DATTA/{settings.DATTA_VERSION}; +{contact})"


@cache
def http_client() -> Client:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES if hard < 0 else min(OPEN_FILES, hard), hard))
    return Client(address_guard(), user_agent(), settings.DATTA_FETCH_TIMEOUT, settings.DATTA_MAX_DOWNLOAD_BYTES)
