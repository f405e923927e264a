import pytest
from urllib3 import HTTPHeaderDict

from monitor.net.client import Credentials
from monitor.net.errors import RedirectError
from monitor.net.messages import Request
from tests.support.origin import Response

KEY = {"X-Key": "segredo"}


def redirect(origin, path, location, status=302, **headers):
    return origin.serve(path, "", status, headers={"Location": location, **headers})


def test_only_the_leading_permanent_redirects_move_the_address(client, origin):
    for path, location, status in [("/a", "b", 301), ("/b", "c", 308), ("/c", "d", 302), ("/d", "e#art1", 301)]:
        redirect(origin, path, location, status)
    hops = []
    response = client.request(origin.url("/a"), before_hop=hops.append)
    assert (response.url, response.permanent_url) == (origin.url("/e"), origin.url("/c"))
    assert hops == [origin.url(f"/{name}") for name in "abcde"]


def test_an_error_from_before_hop_stops_the_request_and_comes_out_untouched(client, origin):
    def refuse(url):
        if url.endswith("/b"):
            raise TimeoutError("mine")

    with pytest.raises(TimeoutError, match="mine"):
        client.request(redirect(origin, "/a", "/b"), before_hop=refuse)
    assert [request.path for request in origin.log] == ["/a"]


def test_a_loop_stops_after_ten_redirects(client, origin):
    url = redirect(origin, "/", "/")
    with pytest.raises(RedirectError):
        client.request(url)
    assert len(origin.log) == 11
    assert client.request(url, follow_redirects=False).status == 302


@pytest.mark.parametrize("location", ["file:///canary", "http://a.example\\@b.example/", "http://[", "http://0x7f.1/"])
def test_a_redirect_to_an_invalid_address_is_refused(location, client, origin):
    with pytest.raises(RedirectError):
        client.request(redirect(origin, "/", location))


@pytest.mark.parametrize(("charset", "asked"), [("utf-8", "/lei%20%C3%A0"), ("latin-1", "/lei%20%E0")])
def test_a_raw_location_is_asked_for_with_the_same_bytes(charset, asked, client, origin):
    client.request(redirect(origin, "/", "/lei à".encode(charset).decode("latin-1")))
    assert origin.log[-1].path == asked


@pytest.mark.parametrize(("status", "sent"), [(302, ("GET", b"")), (303, ("GET", b"")), (307, ("POST", b"{}"))])
def test_a_post_is_repeated_only_when_the_redirect_asks(status, sent, client, origin):
    client.request(redirect(origin, "/", "/b", status), method="POST", body=b"{}")
    assert (origin.log[-1].method, origin.log[-1].body) == sent


def test_secrets_stop_at_the_first_redirect_elsewhere(client, origin, other):
    url = redirect(origin, "/a", "/b")
    redirect(origin, "/b", redirect(other, "/c", origin.url("/d")))
    client.request(url, credentials=Credentials(origin.url(), KEY), headers={"authorization": "segredo"})
    seen = {each.path: str(each.headers).count("segredo") for each in origin.log + other.log}
    assert seen == {"/a": 2, "/b": 2, "/c": 0, "/d": 0}


@pytest.mark.parametrize(
    ("home", "url", "sent"),
    [
        ("https://a.example/x", "https://A.example:443/y", True),
        ("http://a.example", "https://a.example", True),
        ("https://a.example", "http://a.example", False),
        ("https://a.example", "https://a.example:8443", False),
        ("https://a.example", "https://www.a.example", False),
    ],
)
def test_credentials_go_to_their_own_host_and_are_never_downgraded(home, url, sent):
    direct = Request("GET", url, {}, None, Credentials(home, KEY))
    redirected = Request("GET", home, {}, None, Credentials(home, KEY))
    redirected.follow(302, HTTPHeaderDict(location=url))
    assert ("X-Key" in direct.headers(), "X-Key" in redirected.headers()) == (sent, sent)


def test_cookies_return_to_their_host_within_one_chain_only(client, origin, other, network):
    network.names["sso.example"] = [other.host]
    redirect(other, "/", origin.url("/lei"))
    gate = {"Location": f"http://sso.example:{other.port}/", "Set-Cookie": "s=1; Path=/", "set-cookie": "t=2; Secure"}
    url = origin.handle(
        "/lei", lambda request: Response("lei") if request.headers["Cookie"] else Response("", 301, headers=gate)
    )
    for _ in range(2):
        response = client.request(url)
        assert (response.body, response.permanent_url) == (b"lei", url)
    assert [request.headers["Cookie"] for request in origin.log + other.log] == [None, "s=1", None, "s=1", None, None]
