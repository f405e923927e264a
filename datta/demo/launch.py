"""What `datta up` does differently for the demo."""

from collections.abc import Mapping

from datta.config import VARIABLES
from datta.demo import portal
from datta.embedded.children import Program
from datta.embedded.stack import LOOPBACK, Stack, listen
from datta.embedded.supervisor import Supervisor
from datta.errors import SetupError
from datta.packages import python

# These variables would make the demo write to real data, or send messages as a real installation.
_NOT_INHERITED = {"DATABASE_URL", "REDIS_URL", "DATTA_BASE_URL", "DATTA_PING_URL"}


def environment(environ: Mapping[str, str]) -> dict[str, str]:
    inherited = {name: value for name, value in environ.items() if name not in _NOT_INHERITED}
    return inherited | {
        "DATTA_HOME": str(VARIABLES["home"].read(environ) / "demo"),
        "DATTA_ALLOWED_NETWORKS": f"{LOOPBACK}/32,{environ.get('DATTA_ALLOWED_NETWORKS', '')}",
        # The three invented sites share one host, which the usual pace would keep waiting.
        "DATTA_HOST_RATE": environ.get("DATTA_HOST_RATE") or "50",
        "no_proxy": f"{LOOPBACK},{environ.get('no_proxy') or environ.get('NO_PROXY', '')}".rstrip(","),
    }


def start(supervisor: Supervisor, stack: Stack) -> str:
    """Start the portal and register it. Returns a line for the newcomer."""
    # The same port as last time, if it is free, keeps the same source and so its history.
    remembered = supervisor.home / "portal_port"
    try:
        listener = listen(int(remembered.read_text()))
    except (FileNotFoundError, ValueError, SetupError):
        listener = listen(0)
    supervisor.resources.enter_context(listener)
    port = listener.getsockname()[1]
    remembered.write_text(str(port))
    argv = python("datta.demo.portal", str(listener.fileno()), str(supervisor.home / "portal_edition"))
    supervisor.start(Program("portal", argv, descriptors=[listener.fileno()]))
    url = f"http://{LOOPBACK}:{port}/"
    stack.run("register", python("datta.demo.register", url))
    return (
        f"Demonstração: a cada {portal.AMEND_SECONDS} s, um diário fictício publica uma lei e o portal {url} "
        "consolida a anterior; veja em Mudanças e em Normas."
    )
