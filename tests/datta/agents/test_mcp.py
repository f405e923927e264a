"""`datta mcp` as an agent's host runs it: a child process, driven by the SDK's own client."""

import asyncio
import json
import socket
import subprocess
from datetime import UTC, datetime

from mcp import Client, StdioServerParameters

from datta.agents.api import Api
from datta.agents.tools import build_server
from tests.support.norm_pass import LAW, LAW_URN, act, law, wording
from tests.support.stack import DATTA
from tests.support.waiting import wait_until

NORM = "Lei 7.001/2010"


def calls(server, *asked):
    """The server's tools, and its answer to each (tool, arguments)."""

    async def talk():
        async with Client(server) as client:
            return (await client.list_tools()).tools, [await client.call_tool(*each) for each in asked]

    return asyncio.run(talk())


def test_the_sdks_client_drives_every_tool(stack, origin):
    context = stack.api.post("contexts/", name="Para agentes").json()["id"]
    law_url, act_url = origin.serve("/lei", law()), origin.serve("/ato", act({2: 20, 3: 30}))
    source, _act = (stack.api.post("connections/", url=url, context=context).json()["id"] for url in (law_url, act_url))

    def states():
        return sorted(each["state"] for each in stack.api.results("amendments/", urn=LAW))

    wait_until(lambda: states() == ["ANNOUNCED"] * 2 and stack.api.results("norms/", urn=LAW, watched=True), 60)
    before = datetime.now(UTC).isoformat()
    origin.serve("/lei", law((10, 20, 10)))
    wait_until(lambda: stack.api.post(f"connections/{source}/sync/").status_code == 202, 60, interval=0.2)
    wait_until(lambda: states() == ["ANNOUNCED", "CONSOLIDATED"], 60, interval=0.2)
    wait_until(lambda: stack.api.results("search/", q='"20 dias"', connection=source), 60, interval=0.2)
    stack.run("adduser", "agente", "--role", "viewer")
    env = {"DATTA_HOME": str(stack.home), "DATTA_TOKEN": stack.run("token", "agente").stdout.strip()}

    asked = [
        ("search", {"query": '"20 dias"', "connection": source}),
        ("read_provision", {"norm": NORM, "provision": "art. 2º", "at": before}),
        ("read_provision", {"norm": LAW_URN, "provision": "3"}),
        ("list_changes", {"norm": NORM, "since": before}),
        ("list_amendments", {"norm": NORM, "article": "2"}),
    ]
    refused = {
        "não tem esse dispositivo": ("read_provision", {"norm": NORM, "provision": "art. 99"}),
        "holds no document": ("list_changes", {"norm": "Lei 7.002/1950"}),
        "Data inválida": ("search", {"query": "prazo", "at": "ontem"}),
        "either": ("read_provision", {"provision": "1"}),
    }
    command, *arguments = map(str, DATTA)
    server = StdioServerParameters(command=command, args=[*arguments, "mcp"], env=env)
    tools, answers = calls(server, *asked, *refused.values())

    assert {tool.name for tool in tools} == {name for name, _arguments in asked}
    assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
    found, then, now, changes, amendments = (json.loads(each.content[0].text) for each in answers[: len(asked)])
    [hit], [old], [change], [amendment] = found["results"], then["texts"], changes["results"], amendments["results"]
    assert (hit["url"], hit["path"], hit["valid_from"]) == (law_url, "Art. 2º", change["detected_at"])
    assert (old["text"], old["url"], old["norm"]) == (wording(2, 10), law_url, LAW_URN)
    assert old["valid_to"] == hit["valid_from"]
    assert [each["text"] for each in now["announced_amendments"]["results"]] == [wording(3, 30)]
    assert (change["url"], change["provisions"][0]["new"]) == (law_url, wording(2, 20))
    assert changes["documents"][0]["verified_at"]
    assert (amendment["url"], amendment["state"], amendment["text"]) == (act_url, "CONSOLIDATED", wording(2, 20))
    assert {"effective_on", "published_on"} <= amendment.keys()
    for cause, answer in zip(refused, answers[len(asked) :], strict=True):
        assert answer.is_error
        assert cause in answer.content[0].text

    stack.run("token", "agente", "--revoke-all")
    _tools, answers = calls(build_server(Api(stack.url, env["DATTA_TOKEN"])), *asked)
    assert all(answer.is_error and "401" in answer.content[0].text for answer in answers)


def test_a_server_that_is_down_or_is_not_datta_is_an_error_and_not_an_empty_list(origin):
    origin.serve("/api/v1/search/", "<p>Entre na rede</p>")
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        for url in (origin.url(""), f"http://127.0.0.1:{refusing.getsockname()[1]}"):
            _tools, [answer] = calls(build_server(Api(url, "datta_x")), ("search", {"query": "prazo"}))
            assert answer.is_error
            assert url in answer.content[0].text


def test_without_a_token_it_says_how_to_get_one_and_makes_no_home(tmp_path):
    result = subprocess.run([*DATTA, "mcp"], env={"DATTA_HOME": str(tmp_path / "home")}, capture_output=True, text=True)
    assert (result.returncode, result.stdout, list(tmp_path.iterdir())) == (1, "", [])
    assert "DATTA_TOKEN" in result.stderr
