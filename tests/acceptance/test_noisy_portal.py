from benchmarks.portal import Portal

LAWS = 100


def publish(origin, www):
    for file in www.rglob("*.htm*"):
        origin.serve(f"/{file.relative_to(www)}", file.read_bytes())


def test_every_amendment_is_found_and_no_noise_raises_an_alarm(origin, register, tmp_path):
    portal = Portal(tmp_path, pages=LAWS, seed=7)
    publish(origin, tmp_path)
    source = register(origin.url("/index.html"), max_pages=LAWS + 1)
    assert (source.first_sync["status"], source.first_sync["documents_new"]) == ("COMPLETED", LAWS + 1)

    for fraction, status in ((0.1, "COMPLETED"), (0, "NO_CHANGES"), (0.1, "COMPLETED")):
        known = {change["id"] for change in source.changes()}
        amendments = portal.amend(noise="all", fraction=fraction)
        publish(origin, tmp_path)
        origin.log.clear()

        sync = source.check_now()

        assert [request.status for request in origin.log] == [200] * (LAWS + 1)  # every page's bytes did change
        assert (sync["status"], sync["documents_new"], sync["documents_changed"]) == (status, 0, len(amendments))
        found = [change for change in source.changes() if change["id"] not in known]
        assert sorted(change["url"] for change in found) == sorted(origin.url(each.path) for each in amendments)
        provisions = {change["url"]: change["provisions"] for change in found}
        for amendment in amendments:
            [provision] = provisions[origin.url(amendment.path)]
            assert (provision["kind"], provision["article"]) == ("MODIFIED", amendment.new.split()[1].rstrip("º."))
            assert amendment.marker in provision["new"]
