import select
import socket
from base64 import b64encode

import pytest

from monitor.net.errors import CertificateError, ConnectionFailedError, DeadlineError, ForbiddenAddressError
from monitor.net.proxies import Proxies
from monitor.net.tls import check_extra_ca
from monitor.net.urls import split_url

LOGIN = "Basic " + b64encode(b"ana:s@nha").decode()


def tunnel_to(target):
    def relay(request):
        with socket.create_connection((target.host, target.port)) as upstream:
            request.connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            peers = {upstream: request.connection, request.connection: upstream}
            while (ready := select.select(peers, [], [], 10)[0]) and (data := ready[0].recv(65536)):
                peers[ready[0]].sendall(data)

    return relay


def test_an_extra_authority_is_trusted_for_its_own_requests_alone(client, secure):
    assert client.request(secure.url(), extra_ca=secure.ca_pem).body == b"seguro"
    with pytest.raises(CertificateError, match="autoridade desconhecida"):
        client.request(secure.url())


def test_the_certificate_must_match_the_name_and_not_just_the_address(client, secure, network):
    network.names["portal.example"] = [secure.host]
    with pytest.raises(CertificateError, match="outro nome"):
        client.request(f"https://portal.example:{secure.port}/", extra_ca=secure.ca_pem)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_the_operators_bundle_is_trusted(variable, make_client, secure):
    assert make_client(**{variable: secure.ca_file}).request(secure.url()).body == b"seguro"


def test_an_authority_is_accepted_as_people_paste_it_and_refused_when_damaged(secure):
    pem = secure.ca_pem
    for pasted in ("", pem * 2, "\ufeffEmissão: Raiz\r\n" + pem.replace("\n", "\r\n"), pem.replace("\n", " ")):
        check_extra_ca(pasted)
    for damaged in ("texto", pem[:-40], pem + pem[:-40], pem[:60] + pem[140:]):
        with pytest.raises(ValueError, match="formato PEM"):
            check_extra_ca(damaged)
    with pytest.raises(ValueError, match="chave privada"):
        check_extra_ca(pem + "-----BEGIN PRIVATE KEY-----")


def test_a_private_proxy_carries_public_targets_and_no_private_one(make_client, network, origin):
    network.names = {"portal.example": ["11.0.0.1"], "inner.example": ["10.0.0.9"]}
    network.routes["10.0.0.1"] = origin
    client = make_client(stubbed=True, HTTP_PROXY="http://ana:s%40nha@10.0.0.1:3128", HTTPS_PROXY="10.0.0.1:3128")
    client.request("http://portal.example/lei")
    for url in ("http://inner.example/", "https://inner.example/", "http://intranet/"):
        with pytest.raises(ForbiddenAddressError):
            client.request(url)
    assert [(each.path, each.headers["Proxy-Authorization"]) for each in origin.log] == [
        ("http://portal.example/lei", LOGIN)
    ]
    assert network.attempts == ["10.0.0.1"]


def test_https_is_tunnelled_and_verified_and_the_proxys_login_stays_outside(make_client, origin, secure):
    origin.handle("*", tunnel_to(secure))
    client = make_client(https_proxy=f"http://ana:s%40nha@{origin.host}:{origin.port}")
    assert [client.request(secure.url(), extra_ca=secure.ca_pem).body for _ in range(2)] == [b"seguro"] * 2
    assert [(each.method, each.headers["Proxy-Authorization"]) for each in origin.log] == [("CONNECT", LOGIN)]
    assert "Proxy-Authorization" not in secure.log[-1].headers
    with pytest.raises(CertificateError):
        client.request(secure.url())


def test_the_proxy_itself_may_speak_tls(make_client, secure):
    secure.handle(f"{secure.host}:{secure.port}", tunnel_to(secure))
    client = make_client(HTTPS_PROXY=secure.url(), SSL_CERT_FILE=secure.ca_file)
    assert client.request(secure.url()).body == b"seguro"
    assert [each.method for each in secure.log[-2:]] == ["CONNECT", "GET"]


def test_a_refusing_or_silent_proxy_is_reported(make_client, origin, secure):
    client = make_client(HTTPS_PROXY=origin.url())
    origin.serve("*", "", 407)
    with pytest.raises(ConnectionFailedError, match=r"proxy.*407"):
        client.request(secure.url())
    origin.handle("*", lambda request: origin.closing.wait() and None)
    with pytest.raises(DeadlineError):
        client.request(secure.url(), timeout=0.15)


def test_an_unusable_proxy_is_an_error_and_not_a_direct_connection(make_client, origin):
    with pytest.raises(ConnectionFailedError, match="HTTP_PROXY"):
        make_client(HTTP_PROXY="socks5://127.0.0.1:1").request(origin.url())
    assert origin.log == []


@pytest.mark.parametrize(
    ("exceptions", "host", "direct"),
    [
        ("*", "a.example", True),
        ("x, .Gov.example", "www.gov.example", True),
        ("gov.example", "egov.example", False),
        ("a.example:8080", "a.example:8080", True),
        ("a.example:8080", "a.example", False),
        ("10.0.0.0/8", "10.1.1.1", True),
        ("::1", "[::1]", True),
    ],
)
def test_no_proxy_lists_domains_ports_and_networks(exceptions, host, direct):
    proxies = Proxies({"HTTP_PROXY": "proxy.example:3128", "NO_PROXY": exceptions})
    assert (proxies.for_origin(split_url(f"http://{host}/")[0]) is None) is direct
