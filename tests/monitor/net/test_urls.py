from urllib.parse import unquote_to_bytes, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from urllib3.util import parse_url

from monitor.net.urls import InvalidUrlError, host_of, normalise_url, split_url

quick = settings(derandomize=True, deadline=None, max_examples=200, database=None)


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        (" HTTPS://Portal.Example.:443#art5\n", "https://portal.example/"),
        ("http://portal.example:0080?a=1", "http://portal.example/?a=1"),
        ("http://portal.example:443/Lei", "http://portal.example:443/Lei"),
        ("http://Legislação.example/", "http://xn--legislao-xza3b.example/"),
        ("http://a.example/x/./y/../%2e%2E/z/..", "http://a.example/"),
        ("http://a.example/../x//y/.z?p=/../", "http://a.example/x//y/.z?p=/../"),
        ("http://a.example/Seção 1?q=a+b c", "http://a.example/Se%C3%A7%C3%A3o%201?q=a+b%20c"),
        ("http://a.example/%7e%41%2f%e7?b=%26&a=%3d", "http://a.example/~A%2F%E7?b=%26&a=%3D"),
        ("http://a.example/100%/%zz", "http://a.example/100%25/%25zz"),
        ("http://[0:0::1]:8080", "http://[::1]:8080/"),
        ("http://１２７。０。０。１/", "http://127.0.0.1/"),
    ],
)
def test_spellings_of_one_address_become_one(written, canonical):
    assert normalise_url(written) == canonical


@pytest.mark.parametrize(
    "url",
    [
        *["", "portal.example", "//a.example", "http:/a.example", "http:///x", "ftp://a.example", "javascript:x"],
        *["file:///canary", "FILE:canary", " file://localhost/canary", "view-source:http://a.example", "httpſ://a.b"],
        *["http://user:segredo@a.example/", "http://a.example\\@b.example/", "http://a.example%40b.example/"],
        *["http://a.example/\r\nX: segredo", "http://a.\texample/", "http://a.example/\0", "http://a.example/\ud800"],
        *["http://2130706433/", "http://0x7f.1/", "http://0177.0.0.1/", "http://127.1/", "http://1.2.3.256/"],
        *["http://[::1%25lo]/", "http://[1.2.3.4]/", "http://a..example/", "http://a b/", "http://a.example／b/"],
        *["http://a.example:0/", "http://a.example:65536/", "http://a.example:8o/"],
        pytest.param("http://a.example/" + "a" * 2000, id="long"),
        pytest.param("http://a.example/" + "ç" * 400, id="long once encoded"),
    ],
    ids=ascii,
)
def test_anything_but_a_plain_web_address_is_refused(url):
    with pytest.raises(InvalidUrlError) as refusal:
        normalise_url(url)
    assert "segredo" not in str(refusal.value)


def test_the_host_has_a_port_only_when_it_is_not_the_default():
    assert host_of("https://A.example:443/x") == host_of("http://a.example") == "a.example"
    assert host_of("https://a.example:8443/x") == "a.example:8443"


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=8).map("".join)


@quick
@given(
    made_of("a", "B", ".x", "ç", "ß", "1", "%41", ":", "[::1]", "。", "-", "@"),
    made_of(*"/.%?#2eE ç\u00a0[|", "..", "%2e", "%25", "%2F"),
)
def test_normalising_is_idempotent_and_other_parsers_see_the_same_host(authority, rest):
    try:
        url = normalise_url(f"http://{authority}/{rest}")
    except InvalidUrlError:
        return
    assert normalise_url(url) == url
    assert urlsplit(url).hostname == parse_url(url).host.strip("[]") == split_url(url)[0].host


@quick
@given(made_of(*"%2aF&=+ ç€", "%26", "%e7", "%7e"))
def test_the_server_decodes_the_same_query(query):
    def decoded(text):
        return [list(map(unquote_to_bytes, pair.split("="))) for pair in text.split("&")]

    assert decoded(urlsplit(normalise_url(f"http://a.example/?{query}x")).query) == decoded(f"{query}x")
