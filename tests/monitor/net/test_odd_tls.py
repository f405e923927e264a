"""Servers with old TLS, and servers that leave out an intermediate certificate."""

import gzip
import ipaddress
import socket
import ssl
import threading
from datetime import UTC, datetime, timedelta
from functools import cache

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID

from monitor.net import tls
from monitor.net.errors import CertificateError, ConnectionFailedError, DeadlineError
from tests.monitor.net.test_tls_and_proxies import tunnel_to
from tests.support.origin import Origin, Response

PUBLIC = "11.0.0.1"


class Certificate:
    def __init__(self, name, issuer=None, *, issuer_url=None, is_authority=True, key=None, issuer_name=None, days=1):
        self.key = key or ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name.from_rfc4514_string(f"CN={name}")
        issuer, now = issuer or self, datetime.now(UTC)
        signer = x509.Name.from_rfc4514_string(f"CN={issuer_name}") if issuer_name else issuer.name
        start, end = now - timedelta(days=3), now + timedelta(days=days)
        builder = x509.CertificateBuilder(signer, self.name, self.key.public_key(), 7, start, end)
        names = [x509.IPAddress(ipaddress.ip_address(address)) for address in ("127.0.0.1", PUBLIC)]
        extensions = [x509.BasicConstraints(is_authority, None), x509.SubjectAlternativeName(names)]
        if issuer_url:
            place = x509.UniformResourceIdentifier(issuer_url)
            way = x509.AccessDescription(AuthorityInformationAccessOID.CA_ISSUERS, place)
            extensions.append(x509.AuthorityInformationAccess([way]))
        for extension in extensions:
            builder = builder.add_extension(extension, False)
        self.x509 = builder.sign(issuer.key, hashes.SHA256())
        self.pem, self.der = self.x509.public_bytes(Encoding.PEM).decode(), self.x509.public_bytes(Encoding.DER)


ROOT = Certificate("Raiz")


@pytest.fixture
def serve(tmp_path):
    """Starts a server that sends one certificate alone."""
    servers = []

    def start(leaf, ciphers=None, version=ssl.TLSVersion.TLSv1_2):
        key = leaf.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (tmp_path / "leaf.pem").write_bytes(leaf.pem.encode() + key)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / "leaf.pem")
        if ciphers:
            context.set_ciphers(f"{ciphers}:@SECLEVEL=0")
            context.minimum_version = context.maximum_version = version
        servers.append(server := Origin(tls=True))
        server._server.tls_context = context
        server.serve("/", "lei")
        return server

    yield start
    for server in servers:
        server.close()


@cache
def rsa_leaf():
    return Certificate("portal", ROOT, is_authority=False, key=rsa.generate_private_key(65537, 2048))


def leaf_of(issuer, issuer_url):
    return Certificate("portal", issuer, issuer_url=issuer_url, is_authority=False)


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion.TLSv1 is deprecated")
@pytest.mark.parametrize(
    ("ciphers", "version"),
    [("AES128-GCM-SHA256", "TLSv1_2"), ("ECDHE-RSA-AES128-SHA", "TLSv1_2"), ("AES256-SHA", "TLSv1")],
    ids=["RSA key exchange", "CBC only", "TLS 1.0"],
)
def test_old_tls_needs_the_switch_that_the_error_names(ciphers, version, client, serve):
    server = serve(rsa_leaf(), ciphers, ssl.TLSVersion[version])
    for _ in range(2):
        assert client.request(server.url(), extra_ca=ROOT.pem, old_tls=True).body == b"lei"
        with pytest.raises(ConnectionFailedError, match="allow_old_tls"):
            client.request(server.url(), extra_ca=ROOT.pem)
    assert len({request.client_port for request in server.log}) == 1
    with pytest.raises(CertificateError, match="autoridade desconhecida"):
        client.request(server.url(), old_tls=True)


def test_a_server_without_secure_renegotiation_is_refused_only_without_the_switch(client):
    """OpenSSL cannot play such a server, so this one sends its hello and notes whether the client objects."""
    hello = b"\x03\x03" + bytes(32) + b"\x00\xc0\x2f\x00"
    record = b"\x16\x03\x03\x00\x2a\x02\x00\x00\x26" + hello
    objections = []

    def greet():
        for _ in range(2):
            with listener.accept()[0] as connection:
                connection.recv(65536)
                connection.sendall(record)
                connection.shutdown(socket.SHUT_WR)
                objections.append(connection.recv(7).endswith(b"\x02\x28"))  # fatal: handshake_failure

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(10)
        (thread := threading.Thread(target=greet)).start()
        url = f"https://127.0.0.1:{listener.getsockname()[1]}/"
        with pytest.raises(ConnectionFailedError, match=r"renegotiation.*allow_old_tls"):
            client.request(url)
        with pytest.raises(ConnectionFailedError):
            client.request(url, old_tls=True)
        thread.join()
    assert objections == [True, False]


def test_old_tls_keeps_the_name_check_the_proxy_and_the_deadline(make_client, network, origin, serve):
    server = serve(rsa_leaf(), "AES128-SHA")
    options = {"extra_ca": ROOT.pem, "old_tls": True}
    network.names["outro.example"] = [server.host]
    with pytest.raises(CertificateError, match="outro nome"):
        make_client().request(f"https://outro.example:{server.port}/", **options)
    origin.handle("*", tunnel_to(server))
    client, large = make_client(HTTPS_PROXY=origin.url()), bytes(900_000)
    assert client.request(server.serve("/grande", large), **options).body == large
    assert origin.log[0].method == "CONNECT"
    with pytest.raises(DeadlineError):
        client.request(server.handle("/mudo", lambda _: server.closing.wait() and None), timeout=0.2, **options)


@pytest.mark.parametrize("old_tls", [False, True])
def test_a_close_without_farewell_ends_only_a_reply_that_marks_no_end(old_tls, client, secure):
    def ask(rest):
        url = secure.handle("/abrupto", lambda request: request.connection.sendall(b"HTTP/1.1 200 OK\r\n" + rest))
        return client.request(url, extra_ca=secure.ca_pem, old_tls=old_tls).body

    packed = b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%b"
    assert ask(b"\r\nlei") == b"lei"
    assert [ask(packed % (length, gzip.compress(b"lei"))) for length in (9, 99)] == [b"lei"] * 2
    for cut in (b"", b"Content-Length: 9\r\n\r\nlei", b"Transfer-Encoding: chunked\r\n\r\n3\r\nlei\r\n"):
        with pytest.raises(ConnectionFailedError):
            ask(cut)


FORMS = {
    "DER": lambda certificate: certificate.der,
    "PEM": lambda certificate: certificate.pem,
    "PKCS7": lambda certificate: pkcs7.serialize_certificates([ROOT.x509, certificate.x509], Encoding.DER),
}


@pytest.mark.parametrize(("form", "old_tls"), [("DER", False), ("PEM", False), ("PKCS7", False), ("DER", True)])
def test_missing_intermediates_are_fetched_once(form, old_tls, client, origin, serve):
    upper = Certificate("AC 1", ROOT)
    lower = Certificate("AC 2", upper, issuer_url=origin.serve("/1", FORMS[form](upper)))
    server = serve(leaf_of(lower, origin.serve("/2", FORMS[form](lower))))
    for _ in range(2):
        response = client.request(server.url(), extra_ca=ROOT.pem, old_tls=old_tls, headers={"Authorization": "x"})
        assert response.body == b"lei"
        client.close()
    assert [(each.path, each.headers["Authorization"]) for each in origin.log] == [("/2", None), ("/1", None)]
    with pytest.raises(CertificateError):
        client.request(server.url(), old_tls=old_tls)


ISSUERS = {
    "a root of its own": lambda: Certificate("Outra"),
    "a root whose two names differ in case": lambda: Certificate("Outra", issuer_name="outra"),
    "under an unknown root": lambda: Certificate("AC", Certificate("Outra")),
    "under a namesake of the root": lambda: Certificate("AC", Certificate("Raiz")),
    "no authority": lambda: Certificate("AC", ROOT, is_authority=False),
    "expired": lambda: Certificate("AC", ROOT, days=-1),
}


@pytest.mark.parametrize("old_tls", [False, True])
@pytest.mark.parametrize("kind", ISSUERS)
def test_a_fetched_certificate_adds_no_trust(kind, old_tls, client, origin, serve):
    issuer = ISSUERS[kind]()
    server = serve(leaf_of(issuer, origin.serve("/ac", issuer.der)))
    with pytest.raises(CertificateError):
        client.request(server.url(), extra_ca=ROOT.pem, old_tls=old_tls)
    assert (len(origin.log), server.log) == (1, [])


def test_a_chain_does_not_end_at_a_fetched_certificate(client, origin, serve):
    expired = Certificate("Raiz vencida", days=-1)
    issuer = Certificate("AC", expired)
    server = serve(leaf_of(issuer, origin.serve("/ac", issuer.der)))
    with pytest.raises(CertificateError, match="expirou"):
        client.request(server.url(), extra_ca=expired.pem)


def test_the_issuers_address_goes_through_the_guard(make_client, network, serve):
    network.routes[PUBLIC] = serve(leaf_of(Certificate("AC", ROOT), "http://10.0.0.9/ac"))
    with pytest.raises(CertificateError, match="não é um endereço público"):
        make_client(stubbed=True).request(f"https://{PUBLIC}/", extra_ca=ROOT.pem)
    assert set(network.attempts) == {PUBLIC}


def test_an_issuer_that_is_down_is_asked_again(client, origin, serve):
    issuer = Certificate("AC", ROOT)
    answers = iter([Response("", 503), Response(issuer.der)])
    server = serve(leaf_of(issuer, origin.handle("/ac", lambda _: next(answers))))
    with pytest.raises(CertificateError, match="503") as failure:
        client.request(server.url(), extra_ca=ROOT.pem)
    assert failure.value.transient
    assert client.request(server.url(), extra_ca=ROOT.pem).body == b"lei"


def test_an_intermediate_that_the_curator_adds_is_enough(client, serve):
    issuer = Certificate("AC", ROOT)
    assert client.request(serve(leaf_of(issuer, None)).url(), extra_ca=issuer.pem).body == b"lei"


def test_an_authority_that_only_mozilla_lists_is_trusted(make_client, serve, tmp_path, monkeypatch):
    (bundle := tmp_path / "mozilla.pem").write_text(ROOT.pem)
    monkeypatch.setattr(tls.certifi, "where", lambda: str(bundle))
    uncached = Certificate("Outra").pem  # no other test has built a context with it
    assert make_client().request(serve(leaf_of(ROOT, None)).url(), extra_ca=uncached).body == b"lei"
