import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from urllib3 import HTTPHeaderDict

from monitor.net import cookies
from monitor.net.cookies import Cookie, Cookies, Visit

HOME = "https://www.portal.example/leis/indice"
PAST = "Expires=Thu, 01 Jan 1970 00:00:00 GMT"


def receive(visit, url, *lines):
    visit.receive(url, HTTPHeaderDict([("Set-Cookie", line) for line in lines]))
    return visit.jar


@pytest.mark.parametrize(
    ("attributes", "url", "sent"),
    [
        ("", "https://www.portal.example/leis/1", True),
        ("", "https://www.portal.example/outra", False),
        ("Path=/", "http://www.portal.example:8080/outra", True),
        ("Path=/leis", "https://www.portal.example/leisx", False),
        ("Path=/arquivos", "https://www.portal.example/arquivos/1.pdf", True),
        ("Path=/", "https://a.www.portal.example/", False),
        ("Path=/", "https://portal.example/", False),
        ("Path=/; Domain=portal.example", "https://arquivos.portal.example/", True),
        ("Path=/; Domain=.portal.example", "https://portal.example/", True),
        ("Path=/; Domain=www.portal.example", HOME, True),
        ("Path=/; Domain=portal.example", "https://outroportal.example/", False),
        ("Path=/; Domain=outro.example", "https://outro.example/", False),
        ("Path=/; Domain=example", "https://outro.example/", False),
        ("Secure; HttpOnly; SameSite=Lax", HOME, True),
        ("Version=1", HOME, True),
        ("Secure", HOME.replace("https", "http"), False),
        ("Max-Age=60", HOME, True),
        (PAST, HOME, False),
        ("Expires=nunca", HOME, True),
    ],
)
def test_a_cookie_goes_where_its_domain_and_path_say(attributes, url, sent):
    assert receive(Visit(), HOME, f"s=1; {attributes}").header_for(url) == ("s=1" if sent else "")


@pytest.mark.parametrize("host", ["localhost:81", "127.0.0.1:81", "[::1]:81", "intranet"])
@pytest.mark.parametrize("deletion", ["Max-Age=0", PAST])
def test_any_kind_of_host_sets_and_deletes_its_cookies(host, deletion):
    visit, url = Visit(), f"http://{host}/"
    assert receive(visit, url, 'a="x y"', "b=c=d,e").header_for(url) == 'a="x y"; b=c=d,e'
    assert receive(visit, url, f"a=; {deletion}").header_for(url) == "b=c=d,e"


def test_no_cookie_is_set_for_all_of_gov_br_or_deleted_by_another_site():
    visit = Visit()
    receive(visit, "https://a.gov.br/", "todos=1; Domain=gov.br", "s=1; Domain=a.gov.br")
    jar = receive(visit, "https://b.gov.br/", "s=; Domain=a.gov.br; Max-Age=0")
    assert (jar.header_for("https://a.gov.br/"), jar.header_for("https://b.gov.br/")) == ("s=1", "")


def test_a_cookie_expires_in_the_jar(monkeypatch):
    jar, later = receive(Visit(), HOME, "s=1; Max-Age=60"), cookies.time.time() + 61
    monkeypatch.setattr(cookies.time, "time", lambda: later)
    assert (jar.header_for(HOME), jar.all()) == ("", [])


def test_a_flood_of_cookies_is_bounded():
    jar = receive(Visit(), HOME, *(f"c{number}=1" for number in range(1000)), "grande=" + "x" * 5000)
    assert (len(jar.all()), jar.all()[-1].name) == (cookies.MAX_COOKIES, "c999")


PIECES = [
    "a",
    "=",
    ";",
    " ",
    '"',
    "\x01",
    "é",
    "Max-Age",
    "Expires",
    "Domain",
    "Path",
    "Port",
    "Version",
    "9" * 30,
    "-1",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_no_header_makes_a_cookie_that_cannot_be_sent(line):
    assert receive(Visit(), HOME, line).header_for(HOME).isprintable()


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["set", "delete", "save", "load"]), st.integers(0, 2), st.integers(0, 2))))
def test_copies_never_lose_each_others_cookies(steps):
    copies, stored, expected = [Cookies() for _ in range(3)], {}, {}
    endings = [(action, who, 0) for action in ("save", "load") for who in range(3)]
    for number, (action, who, name) in enumerate(steps + endings):
        cookie = Cookie("a.example", "/", f"{who}-{name}", str(number))
        if action == "save":
            stored |= copies[who].take_changes()
        elif action == "load":
            copies[who].adopt(filter(None, stored.values()))
        else:
            expected[cookie.key] = cookie if action == "set" else None
            copies[who].change({cookie.key: expected[cookie.key]})
    assert [set(copy.all()) for copy in copies] == [set(filter(None, expected.values()))] * 3
