"""Machines played by network namespaces. They have no name and no way out, and vanish with their processes."""

import ctypes
import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

SUBNET = "10.77.0.0/24"
HUB = "10.77.0.1"
_NEW_NETWORK = 0x40000000
_libc = ctypes.CDLL(None, use_errno=True)


class Network(ExitStack):
    """While it lasts, this thread is on the hub, with the sockets, threads and processes that it makes."""

    def __enter__(self):
        self.callback(_enter, self._here())
        _call(_libc.unshare, _NEW_NETWORK)
        self._hub, self._machines = self._here(), []
        _ip("link set lo up", "link add name hub type bridge", f"addr add {HUB}/24 dev hub", "link set hub up")
        return self

    def add_machine(self):
        """Returns its address."""
        number = len(self._machines) + 2
        try:
            _call(_libc.unshare, _NEW_NETWORK)
            self._machines.append(self._here())
            hub = f"/proc/{os.getpid()}/fd/{self._hub}"
            _ip(f"link add name eth0 type veth peer name cable{number} netns {hub}", "link set lo up")
            _ip(f"addr add 10.77.0.{number}/24 dev eth0", "link set eth0 up")
        finally:
            _enter(self._hub)
        _ip(f"link set cable{number} master hub up")
        return f"10.77.0.{number}"

    @contextmanager
    def on(self, address):
        _enter(self._machines[_number(address) - 2])
        try:
            yield
        finally:
            _enter(self._hub)

    def cut(self, address):
        """Packets vanish, and neither end is told."""
        _ip(f"link set cable{_number(address)} nomaster")

    def mend(self, address):
        _ip(f"link set cable{_number(address)} master hub")

    def _here(self):
        descriptor = os.open(Path("/proc/thread-self/ns/net"), os.O_RDONLY)
        self.callback(os.close, descriptor)
        return descriptor


def _number(address):
    return int(address.rpartition(".")[2])


def _enter(namespace):
    _call(_libc.setns, namespace, _NEW_NETWORK)


def _call(function, *arguments):
    if function(*arguments):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _ip(*commands):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)
