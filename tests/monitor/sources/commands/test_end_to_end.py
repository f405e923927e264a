import re

from tests.support.pages import law


def test_a_source_added_by_command_is_checked_by_workers_and_read_through_the_api(stack, origin):
    url = origin.serve("/lei", law(30))
    source = re.search(r"\d+", stack.run("add", url, "--context", "Linha de comando").stdout)[0]
    stack.api.wait_for_sync(stack.api.results(f"connections/{source}/syncs/")[0]["id"])
    origin.serve("/lei", law(15))
    assert "alterados: 1" in stack.run("sync", source, "--wait").stdout
    changes = stack.api.get("changes/feed/", connection=source).json()["results"]
    assert [(change["kind"], change["baseline"]) for change in changes] == [("NEW", True), ("MODIFIED", False)]
    assert 'datta_up{part="worker:fetch"} 1.0' in stack.api.get("/metrics").text
