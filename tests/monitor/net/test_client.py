import gzip
import itertools
import os
import socket
import threading
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from monitor.net import client as client_module
from monitor.net import curl, dialling
from monitor.net.errors import ConnectionFailedError, DeadlineError, InvalidHeaderError, TooLargeError
from tests.support.origin import Response

LAW = b"".join(b"Art. %d. Texto.\n" % number for number in range(30_000))
PACKED = gzip.compress(LAW, mtime=0)
OK = b"HTTP/1.1 200 OK\r\n"
GZIP = OK + b"Content-Encoding: gzip\r\n\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"


def raw(origin, reply):
    return origin.handle("/segredo", lambda request: request.connection.sendall(reply)) + "?chave=segredo"


def drip(connection, start, stop):
    connection.sendall(start)
    while not stop.wait(0.02):
        connection.sendall(b"0")


def test_any_status_is_a_response_and_the_connection_is_kept(client, origin):
    url = origin.serve("/lei", "texto")
    first = client.request(url)
    again = client.request(url, headers={"If-None-Match": first.headers["etag"]})
    head, missing = client.request(url, method="HEAD"), client.request(origin.url("/outra"))
    assert (first.body, again.status, head.body, missing.status) == (b"texto", 304, b"", 404)
    assert len({request.client_port for request in origin.log}) == 1
    assert origin.log[0].headers["User-Agent"] == "DATTA/test"


def test_threads_sharing_a_client_each_get_their_own_answer(client, origin):
    origin.handle("*", lambda request: Response(request.path))
    paths = [f"/{number}" for number in range(100)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda path: client.request(origin.url(path)).body.decode(), paths)) == paths
    assert len({request.client_port for request in origin.log}) <= 8


def test_the_connection_idle_for_longest_makes_room(client, origin, other, monkeypatch):
    monkeypatch.setattr(curl, "MAX_IDLE_CONNECTIONS", 1)
    for server in (origin, other, other, origin):
        client.request(server.url())
    assert [len({request.client_port for request in server.log}) for server in (origin, other)] == [2, 1]


def test_a_kept_connection_that_died_is_retried_once(client, origin):
    answers = iter([Response("a"), None, Response("b"), None, None])
    url, hops = origin.handle("/", lambda request: next(answers)), []
    assert [client.request(url, before_hop=hops.append).body for _ in range(2)] == [b"a", b"b"]
    assert hops == [url] * 3
    with pytest.raises(ConnectionFailedError):
        client.request(url)
    assert len(origin.log) == 5


WHOLE = {
    "until close": b"HTTP/1.0 200 OK\n\n" + LAW,
    "chunked": CHUNKED + b"%x;ext\r\n%b\r\n0\r\nTrailer: 1\r\n\r\n" % (len(LAW), LAW),
    "gzip": GZIP + PACKED,
    "gzip in two members": GZIP + gzip.compress(LAW[:9]) + gzip.compress(LAW[9:]),
    "gzip with padding": GZIP + PACKED + b"\r\n",
    "deflate": OK + b"Content-Encoding: deflate\r\n\r\n" + zlib.compress(LAW),
    "bare deflate": OK + b"Content-Encoding: deflate\r\n\r\n" + zlib.compress(LAW, wbits=-15),
    "charset for a coding": OK + b"Content-Encoding: UTF-8\r\n\r\n" + LAW,
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + GZIP + PACKED,
    "odd header lines": OK + b"no colon\r\nA b : c\r\nContent-Encoding:\r\n gzip\r\n\r\n" + PACKED,
}
BROKEN = {
    "no reply": b"",
    "not HTTP": b"segredo\r\n\r\n",
    "cut head": OK + b"Server: x\r\n",
    "endless head": OK + b"X: y\r\n" * 50_000 + b"\r\n",
    "short length": OK + b"Content-Length: 9\r\n\r\nArt.",
    "two lengths": OK + b"Content-Length: 2\r\nContent-Length: 4\r\n\r\nArt.",
    "negative length": OK + b"Content-Length: -1\r\n\r\nArt.",
    "cut chunk": CHUNKED + b"9\r\nArt.",
    "no last chunk": CHUNKED + b"4\r\nArt.\r\n",
    "negative chunk": CHUNKED + b"-1\r\nArt.\r\n0\r\n\r\n",
    "cut gzip": GZIP + PACKED[:-4],
    "gzip cut before its start": GZIP,
    "corrupt gzip": GZIP + PACKED[:-8] + bytes(8),
    "unasked coding": OK + b"Content-Encoding: br\r\n\r\nxx",
}


@pytest.mark.parametrize("form", WHOLE)
def test_every_framing_gives_the_same_body(form, client, origin):
    assert client.request(raw(origin, WHOLE[form])).body == LAW


@pytest.mark.parametrize("form", BROKEN)
def test_a_broken_reply_is_an_error_and_never_a_shorter_page(form, client, origin):
    with pytest.raises(ConnectionFailedError) as failure:
        client.request(raw(origin, BROKEN[form]))
    assert "segredo" not in str(failure.value)


@pytest.mark.parametrize(
    "start", [b"HTTP/1.1 200 ", OK + b"X: ", OK + b"\r\n", CHUNKED], ids=["status", "head", "body", "chunk"]
)
def test_a_dripping_server_meets_the_deadline(start, client, origin):
    url = origin.handle("/", lambda request: drip(request.connection, start, origin.closing))
    with pytest.raises(DeadlineError):
        client.request(url, timeout=0.15)


def test_a_body_dripped_over_tls_meets_the_deadline(client, secure):
    url = secure.handle("/lento", lambda request: drip(request.connection, OK + b"\r\n", secure.closing))
    client.request(secure.url(), extra_ca=secure.ca_pem)
    with pytest.raises(DeadlineError):
        client.request(url, timeout=0.15, extra_ca=secure.ca_pem)


def test_a_dripped_tls_handshake_meets_the_deadline(client):
    stop = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:

        def serve():
            with listener.accept()[0] as connection:
                drip(connection, b"\x16\x03\x03\x3f\xff", stop)

        listener.settimeout(5)
        pool.submit(serve)
        try:
            with pytest.raises(DeadlineError):
                client.request(f"https://127.0.0.1:{listener.getsockname()[1]}/", timeout=0.4)
        finally:
            stop.set()


def test_the_deadline_covers_all_hops_but_not_the_waits_between_them(client, origin, monkeypatch):
    clock = [0]
    for module in (client_module, dialling):
        monkeypatch.setattr(module, "monotonic", lambda: clock[0])

    def spend(seconds):
        clock[0] += seconds

    origin.handle("/", lambda request: spend(40) or Response("", 302, headers={"Location": "/fim"}))
    origin.handle("/fim", lambda request: spend(40) or Response(iter([b"x" * 100_000])))
    assert client.request(origin.url(), timeout=100, before_hop=lambda url: spend(1000)).status == 200
    with pytest.raises(DeadlineError):
        client.request(origin.url(), timeout=60)


@pytest.mark.parametrize(
    "response",
    [
        lambda: Response(itertools.repeat(b"x" * 65536)),
        lambda: Response(b"", headers={"Content-Length": "1000001"}),
        lambda: Response(gzip.compress(bytes(20_000_000)), headers={"Content-Encoding": "gzip"}),
    ],
    ids=["endless", "declared", "compressed"],
)
def test_an_oversized_body_is_refused_in_bounded_memory(response, client, origin):
    prepared = response()
    url = origin.handle("/", lambda request: prepared)
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError):
            client.request(url)
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()


def test_a_body_of_exactly_the_cap_is_accepted(client, origin):
    assert client.request(raw(origin, GZIP + PACKED), max_bytes=len(LAW)).body == LAW


@pytest.mark.parametrize(
    "headers", [{"X-Key": "segredo\r\nX: y"}, {"X-Key": "segredo€"}, {"a: segredo": ""}, {"host": "x"}]
)
def test_a_header_that_cannot_be_sent_is_refused_without_showing_it(headers, client, origin):
    with pytest.raises(InvalidHeaderError) as refusal:
        client.request(origin.url(), headers=headers)
    assert "segredo" not in str(refusal.value)
    assert origin.log == []


@pytest.mark.parametrize(
    ("asked", "seconds"),
    [
        ("120", 120),
        ("Mon, 04 Jan 2027 06:01:30 GMT", 90),
        ("Mon, 04 Jan 2027 05:00:00 GMT", 0),
        ("9" * 20, 86400),
        ("nan", None),
    ],
)
def test_retry_after_is_read_in_both_forms(asked, seconds, client, origin):
    url = origin.serve("/", "", 429, headers={"Retry-After": asked, "Date": "Mon, 04 Jan 2027 06:00:00 GMT"})
    assert client.request(url).retry_after == seconds


def test_a_kept_connection_carries_nothing_over_from_another_method(client, origin):
    url = origin.serve("/", "lei")
    asked = [("POST", b"a\0b"), ("GET", b""), ("HEAD", b""), ("GET", b""), ("POST", b""), ("DELETE", b""), ("GET", b"")]
    bodies = [client.request(url, method=method, body=body).body for method, body in asked]
    assert [(each.method, each.body) for each in origin.log] == asked
    assert bodies == [b"" if method == "HEAD" else b"lei" for method, _ in asked]
    assert not any(each.headers["Content-Type"] for each in origin.log)


def test_a_forked_process_leaves_its_parents_connection_alone(client, secure):
    def port():
        return client.request(url, extra_ca=secure.ca_pem).body

    url = secure.handle("/porta", lambda request: Response(str(request.client_port)))
    before = port()
    if not (child := os.fork()):
        try:
            os._exit(int(port() == before))
        finally:
            os._exit(2)
    assert (os.waitpid(child, 0)[1], port()) == (0, before)


def test_libcurl_reads_no_proxy_variable_of_its_own(client, origin, other, monkeypatch):
    monkeypatch.setenv("all_proxy", other.url())
    client.request(origin.url("/lei"))
    assert ([each.path for each in origin.log], other.log) == (["/lei"], [])
