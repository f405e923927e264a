import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from monitor.net.errors import CertificateError, ConnectionFailedError, HostBusyError
from monitor.net.robots import MAX_PARSED_BYTES, Robots, RobotsRules, RobotsUnavailableError
from tests.support.origin import Response

RULES = "User-agent: *\nDisallow: /\n\nUser-agent: datta\nDisallow: /seção/\nAllow: /seção/*.pdf$\nCrawl-delay: 2.5\n"
PRIVATE = "/se%C3%A7%C3%A3o/a.htm"


@pytest.fixture
def robots(redis_client):
    return Robots(redis_client)


@pytest.fixture
def rules(robots, origin, client):
    return lambda fetch=client.request: robots.rules_for(origin.url("/lei"), fetch)


def failing(error):
    def fetch(url):
        raise error

    return fetch


@pytest.mark.parametrize(
    "saved",
    [
        RULES.encode(),
        RULES.replace("\n", "\r\n").encode("utf-8-sig"),
        RULES.replace("\n", "\r").encode(),
        RULES.encode("utf-16"),
        RULES.encode("windows-1252"),
    ],
    ids=["plain", "bom and crlf", "cr", "utf-16", "windows-1252"],
)
def test_the_group_for_datta_decides(saved, rules, origin):
    origin.serve("/robots.txt", saved)
    assert [rules().allows(origin.url(path)) for path in ("/lei", PRIVATE, "/se%C3%A7%C3%A3o/a.pdf")] == [
        True,
        False,
        True,
    ]
    assert rules().crawl_delay == 2.5


@pytest.mark.parametrize(
    "answer",
    [
        Response(RULES, 404),
        Response(RULES, 403),
        Response(f"\n<!DOCTYPE html><pre>\n{RULES}</pre>"),
        Response("", 302, headers={"Location": "/robots.txt"}),
        Response("User-agent: *\nCrawl-delay: nan"),
        Response("User-agent: *\nCrawl-delay: -3"),
    ],
    ids=["missing", "forbidden", "html", "loop", "delay not a number", "negative delay"],
)
def test_what_is_not_a_rule_restricts_nothing(answer, rules, origin):
    origin.handle("/robots.txt", lambda request: answer)
    assert (rules().allows(origin.url(PRIVATE)), rules().crawl_delay) == (True, 0)


def test_a_huge_file_is_read_up_to_its_last_whole_line(rules, origin):
    start = "User-agent: *\nDisallow: /a\n#".ljust(MAX_PARSED_BYTES - len("\nDisallow: /"))
    origin.serve("/robots.txt", start + "\nDisallow: /b\n")
    assert [rules().allows(origin.url(path)) for path in ("/a", "/c")] == [False, True]


def test_one_fetch_serves_every_worker_and_thread(redis_client, origin, client):
    origin.handle("/robots.txt", lambda request: time.sleep(0.1) or Response(RULES))
    workers = [Robots(redis_client) for _ in range(3)]
    with ThreadPoolExecutor(12) as pool:
        found = list(pool.map(lambda worker: worker.rules_for(origin.url(), client.request), workers * 4))
    assert [each.crawl_delay for each in found] == [2.5] * 12
    assert len(origin.log) == 1
    assert sorted(round(redis_client.ttl(key) / 3600) for key in redis_client.keys("datta:hosts:*")) == [1, 720]


@pytest.mark.parametrize("status", [429, 500, 503])
def test_an_outage_with_no_earlier_copy_is_a_transient_error_that_is_not_remembered(status, rules, origin):
    origin.serve("/robots.txt", "", status)
    with pytest.raises(RobotsUnavailableError) as failure:
        rules()
    assert (failure.value.status, failure.value.transient) == (status, True)
    origin.serve("/robots.txt", RULES)
    assert rules().crawl_delay == 2.5


def test_the_last_good_copy_stands_in_during_an_outage(robots, rules, origin):
    origin.serve("/robots.txt", RULES)
    rules()
    origin.serve("/robots.txt", "", 503)
    robots.forget(origin.url())
    assert rules().crawl_delay == 2.5
    robots.forget(origin.url())
    assert rules(failing(ConnectionFailedError("caiu"))).crawl_delay == 2.5
    origin.remove("/robots.txt")
    robots.forget(origin.url())
    assert rules().crawl_delay == 0


@pytest.mark.parametrize("error", [ConnectionFailedError("caiu"), HostBusyError(9, True, 1)], ids=repr)
def test_errors_of_the_fetch_come_out_untouched_and_leave_no_lock(error, rules, redis_client):
    with pytest.raises(type(error)) as failure:
        rules(failing(error))
    assert failure.value is error
    assert redis_client.keys() == []


def test_a_source_without_the_right_authority_does_not_fail_one_waiting_behind_it(rules, origin):
    origin.serve("/robots.txt", RULES)
    behind = []
    with ThreadPoolExecutor(1) as pool:

        def distrust(url):
            behind.append(pool.submit(rules))
            time.sleep(0.05)
            raise CertificateError("autoridade desconhecida")

        with pytest.raises(CertificateError):
            rules(distrust)
    assert behind[0].result().crawl_delay == 2.5


@pytest.mark.parametrize(
    ("site", "path", "allowed"),
    [
        ("www.bcb.gov.br", "/estabilidadefinanceira", True),
        ("www.bcb.gov.br", "/environments/x", False),
        ("www.ibge.gov.br", "/templates/a.css", True),
        ("www.ibge.gov.br", "/templates/a.php", False),
        ("www.correios.com.br", "/a/sendto_form", True),
        ("www.cac.gov.ng", "/", True),
        ("www.senate.gov", "/", True),
    ],
)
def test_real_files(site, path, allowed, shared, rules, origin):
    origin.serve("/robots.txt", (shared / "corpus" / "robots" / f"{site}.robots.txt").read_bytes())
    assert rules().allows(origin.url(path)) is allowed


@pytest.mark.parametrize(
    ("line", "is_ours"),
    [
        *((f"User-agent: {name}", True) for name in ("DATTA", "datta # nós", "Datta/0.2", "*")),
        *((f"User-agent: {name}", False) for name in ("D", "Dat", "datta-bot", "DattaBot", "ata", "dat*", "Mozilla")),
        (" useragent\tdat", False),
        ("USER-AGENT :datta", True),
    ],
)
def test_a_group_is_ours_only_by_the_whole_token(line, is_ours):
    assert RobotsRules(f"{line}\nDisallow: /\n").allows("http://a.example/lei") is not is_ours


def test_groups_for_datta_are_joined_and_outrank_the_one_for_all():
    rules = RobotsRules(
        "User-agent: *\nDisallow: /\nUser-agent: datta\nDisallow: /a\nUser-agent: DATTA/1\nDisallow: /b"
    )
    assert [rules.allows(f"http://a.example/{name}") for name in "abc"] == [False, False, True]
