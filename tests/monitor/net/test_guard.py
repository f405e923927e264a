import pytest

from monitor.net.errors import ForbiddenAddressError, NameNotFoundError
from monitor.net.guard import AddressGuard

PUBLIC, ALSO_PUBLIC = "11.0.0.1", "11.0.0.2"
NOT_PUBLIC = [
    *["0.0.0.0", "10.1.2.3", "100.64.0.1", "100.127.255.254", "127.0.0.1", "169.254.1.1", "172.31.0.1", "192.0.0.8"],
    *["192.168.0.1", "198.18.0.1", "203.0.113.1", "224.0.0.1", "240.0.0.1", "255.255.255.255"],
    *["::", "::1", "::10.0.0.1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:a00:1::", "2001::a00:1"],
    *["2001:db8::1", "fc00::1", "fe80::1", "fec0::1", "ff0e::1"],
]


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_an_address_that_is_not_public_is_refused_on_save_and_never_dialled(address, network, make_client):
    network.names["portal.example"] = [address]
    for url in ("http://portal.example/", f"http://[{address}]/" if ":" in address else f"http://{address}/"):
        with pytest.raises(ForbiddenAddressError, match="não é um endereço público"):
            AddressGuard([], network.resolve).check_url(url)
        with pytest.raises(ForbiddenAddressError):
            make_client(stubbed=True).request(url, method="POST", body=b"{}")
    assert network.attempts == []


@pytest.mark.parametrize("address", [PUBLIC, "100.63.255.255", "100.128.0.0", "172.32.0.1", "2001:200::1", "2804::1"])
def test_neighbours_of_the_refused_ranges_are_public(address):
    assert AddressGuard([]).permits(address)


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST.", "app.localhost", "intranet", "db.internal", "nas.local"])
def test_local_names_are_refused_even_when_they_do_not_resolve(host, network):
    with pytest.raises(ForbiddenAddressError):
        AddressGuard([], network.resolve).check_url(f"http://{host}/")


def test_an_allowed_network_opens_that_network_alone():
    guard = AddressGuard(["10.1.0.0/16"])
    assert guard.permits("10.1.2.3")
    assert not guard.permits("10.2.0.1")


def test_a_name_that_does_not_resolve_is_saved_and_fails_when_fetched(network, make_client):
    AddressGuard([], network.resolve).check_url("http://new.example/")
    with pytest.raises(NameNotFoundError, match=r"new\.example"):
        make_client(stubbed=True).request("http://new.example/")


def test_each_permitted_address_is_tried_after_a_single_look_up(network, make_client, origin):
    network.names["portal.example"] = ["10.0.0.1", ALSO_PUBLIC, PUBLIC]
    network.routes[PUBLIC] = origin
    origin.serve("/", "lei")
    assert make_client(stubbed=True).request("http://portal.example/").body == b"lei"
    assert (network.look_ups, network.attempts) == (["portal.example"], [ALSO_PUBLIC, PUBLIC])
    assert origin.log[0].headers["Host"] == "portal.example"


def test_an_answer_that_turns_private_after_the_save_is_not_dialled(network, make_client):
    network.names["portal.example"] = [PUBLIC]
    AddressGuard([], network.resolve).check_url("http://portal.example/")
    network.names["portal.example"] = ["10.0.0.1"]
    with pytest.raises(ForbiddenAddressError):
        make_client(stubbed=True).request("http://portal.example/")
    assert network.attempts == []


@pytest.mark.parametrize("location", ["http://inner.example/", "//100.64.0.1/", "http://[::ffff:10.0.0.1]/"])
def test_a_redirect_to_a_private_address_is_not_dialled(location, network, make_client, origin):
    network.names = {"portal.example": [PUBLIC], "inner.example": ["192.168.0.1"]}
    network.routes[PUBLIC] = origin
    origin.serve("/", "", 302, headers={"Location": location})
    with pytest.raises(ForbiddenAddressError):
        make_client(stubbed=True).request("http://portal.example/")
    assert network.attempts == [PUBLIC]
