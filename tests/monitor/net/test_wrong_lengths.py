"""A compressed stream marks its own end, which counts for more than Content-Length."""

import gzip

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from monitor.net import curl
from monitor.net.errors import ConnectionFailedError

LAW = b"".join(b"Art. %d. Texto.\n" % number for number in range(3000))
PACKED = gzip.compress(LAW, mtime=0)
GENERATED = settings(
    max_examples=40, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def declare(origin, length, *pieces, then_close=True):
    def answer(request):
        request.connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n" % length)
        for piece in pieces:
            request.connection.sendall(piece)
            origin.closing.wait(0.05 if len(pieces) > 1 else 0)
        if not then_close:
            origin.closing.wait()

    return origin.handle("/", answer)


@GENERATED
@given(length=st.integers(0, 2 * len(PACKED)))
def test_a_whole_stream_is_read_under_any_length(length, client, origin):
    assert client.request(declare(origin, length, PACKED)).body == LAW


@GENERATED
@given(length=st.none() | st.integers(0, 2 * len(PACKED)), cut=st.integers(0, len(PACKED) - 1))
def test_a_cut_stream_fails_under_any_length(length, cut, client, origin):
    with pytest.raises(ConnectionFailedError):
        client.request(declare(origin, cut if length is None else length, PACKED[:cut]))


def test_the_length_of_the_plain_text_costs_no_second_request_and_no_wait(client, origin):
    assert client.request(declare(origin, len(LAW), PACKED, then_close=False), timeout=5).body == LAW
    assert len(origin.log) == 1


@pytest.mark.parametrize("error", [-9, 9])
def test_a_server_that_never_closes_does_not_hold_a_whole_stream(error, client, origin, monkeypatch):
    monkeypatch.setattr(curl, "SILENCE_SECONDS", 0)
    assert client.request(declare(origin, len(PACKED) + error, PACKED, then_close=False)).body == LAW


def test_a_pause_between_two_members_is_not_the_end(client, origin):
    members = [gzip.compress(LAW[:9]), gzip.compress(LAW[9:])]
    assert client.request(declare(origin, len(b"".join(members)), *members)).body == LAW


def test_a_post_is_not_sent_twice(client, origin):
    with pytest.raises(ConnectionFailedError):
        client.request(declare(origin, 9, PACKED), method="POST", body=b"{}")
    assert len(origin.log) == 1
