"""`datta mcp`: serve an AI agent over standard input and output."""

import argparse
import os
from importlib.util import find_spec

from datta import config
from datta import home as homes
from datta.cli import PLAIN_COMMANDS
from datta.errors import SetupError


def mcp(argv: list[str]) -> int:
    epilog = "Usa a API de DATTA_BASE_URL, ou a do `datta up` desta máquina, com o token de DATTA_TOKEN."
    argparse.ArgumentParser(prog="datta mcp", description=PLAIN_COMMANDS["mcp"][1], epilog=epilog).parse_args(argv)
    if not find_spec("mcp"):
        raise SetupError("Falta o SDK do MCP. Instale o DATTA com o extra: pip install '.[mcp]', na pasta do projeto.")
    # Not `config.load`, which would make a home on a machine that only runs the agent.
    if not (token := config.VARIABLES["token"].read(os.environ)):
        raise SetupError("Defina DATTA_TOKEN com o token de um usuário. `datta token NOME` cria um.")

    from datta.agents.api import Api
    from datta.agents.tools import build_server

    build_server(Api(_site_url(), token)).run()
    return 0


def _site_url() -> str:
    base_url, home = config.VARIABLES["base_url"], config.VARIABLES["home"].read(os.environ)
    if not os.environ.get(base_url.name, "").strip() and homes.site_url_file(home).exists():
        return homes.site_url_file(home).read_text()
    return str(base_url.read(os.environ)).rstrip("/")
