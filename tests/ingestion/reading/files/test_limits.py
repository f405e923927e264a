import gzip
import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from ingestion.reading.files import ReaderCrashedError, limits, read_file
from ingestion.reading.files.sniffing import OLE
from ingestion.reading.model import Block, UnreadableError
from tests.ingestion.reading.files.builders import column, pdf, shown, xlsx, zipped
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def converter(tmp_path, monkeypatch):
    """Put a shell script in the place of the DOC converter."""

    def install(script):
        (tmp_path / "catdoc").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "catdoc").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    return install


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_archives_that_expand_without_bound_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXPANSION_RATIO", 100)
    zeros = bytes(34 * limits.MB)
    for bomb in (zipped({"[Content_Types].xml": "", "word/document.xml": zeros}), gzip.compress(zeros, 1)):
        with pytest.raises(UnreadableError, match="100 vezes o próprio tamanho"):
            shown(bomb)


def test_nested_archives_share_one_allowance(monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXPANDED_BYTES", limits.MB)
    inner = zipped({"a.bin": bytes(600_000)})
    with pytest.raises(UnreadableError, match="1 MB depois de descompactado"):
        shown(zipped({"1.zip": inner, "2.zip": inner}))


def test_an_archive_that_understates_its_size_is_not_expanded():
    data = zipped({"a.txt": "a" * 70_000}).replace((70_000).to_bytes(4, "little"), (10).to_bytes(4, "little"))
    with pytest.raises(UnreadableError, match="danificado"):
        shown(data)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (zipped({"a": zipped({"b": zipped({"c": zipped({"d": "x"})})})}), "um dentro do outro"),
        (b"PK\x03\x04" + b"PK\x01\x02" * 10_001, "10.000 arquivos internos"),
        (b'{"a":' * 5000, "aninhamento"),
        (b"<x>" * 5000, "aninhamento"),
        (rb"{\rtf1" + b"{" * 5000, "aninhamento"),
        (bytes(range(256)), "não é reconhecido"),
    ],
    ids=["archives", "members", "json", "xml", "rtf", "unknown"],
)
def test_a_refusal_names_its_cause(data, reason):
    with pytest.raises(UnreadableError, match=reason):
        shown(data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_xml_entities_are_refused(tmp_path, encoding):
    (tmp_path / "canary").write_text("segredo")
    laughs = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for entities in (laughs, f'<!ENTITY e9 SYSTEM "{(tmp_path / "canary").as_uri()}">'):
        with pytest.raises(UnreadableError, match="entidades XML"):
            shown(f'<?xml version="1.0"?><!DOCTYPE x [{entities}]><x>&e9;</x>'.encode(encoding))


def test_a_sheet_with_far_flung_cells_is_refused():
    corners = '<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    with pytest.raises(UnreadableError, match="limite") as caught:
        read_file(xlsx("A", corners), "xlsx")
    assert not isinstance(caught.value, ReaderCrashedError)


def test_a_file_that_needs_too_much_memory_costs_only_the_child(monkeypatch):
    monkeypatch.setattr(limits, "MEMORY_BYTES", 150 * limits.MB)
    with pytest.raises(UnreadableError, match="limite de 150 MB de memória"):
        read_file(b"[" + b"[]," * 5_000_000 + b"[]]", "json")


@pytest.mark.parametrize("limit", ["STALL_SECONDS", "TOTAL_SECONDS"])
def test_a_hung_reader_is_ended_with_what_it_started(converter, tmp_path, monkeypatch, limit):
    converter(f"echo $$ > {tmp_path}/pid; exec sleep 60")
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(ReaderCrashedError, match="passar de 2 s"):
        read_file(OLE, "doc")
    wait_until(lambda: has_ended(int((tmp_path / "pid").read_text())))


@pytest.mark.parametrize("victim", ["$$", "$PPID"])
def test_a_crash_is_told_apart_from_a_bad_file(converter, victim):
    converter(f"kill -SEGV {victim}")
    with pytest.raises(ReaderCrashedError, match="inesperadamente"):
        read_file(OLE, "doc")


def test_the_child_dies_with_its_worker(converter, tmp_path):
    converter(f"echo $$ $PPID > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/pids; exec sleep 60")
    worker = subprocess.Popen([sys.executable, "-c", "from ingestion.reading.files import *; read_file(b'x', 'doc')"])
    try:
        wait_until((tmp_path / "pids").exists)
    finally:
        worker.kill()
        worker.wait()
    wait_until(lambda: all(has_ended(int(pid)) for pid in (tmp_path / "pids").read_text().split()))


def test_the_child_is_given_no_secrets(converter, monkeypatch):
    monkeypatch.setenv("DATTA_TEST_CANARY", "segredo")
    converter('echo "valor: ${DATTA_TEST_CANARY:-nenhum}"')
    assert read_file(OLE, "doc").blocks == [Block("valor: nenhum")]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_of_a_daemonic_worker_can_read():
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def work():
        with ThreadPoolExecutor(2) as pool:
            sender.send(list(pool.map(lambda word: read_file(pdf(column([word])), "pdf").blocks, ["um", "dois"])))

    worker = context.Process(target=work, daemon=True)
    worker.start()
    assert receiver.poll(30)
    assert receiver.recv() == [[Block("um")], [Block("dois")]]
    worker.join()


def test_the_child_does_not_load_the_readers_of_pages():
    program = "import sys; from ingestion.reading.files import bundles, isolation, pdf; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"ingestion.reading.html", "ingestion.reading.structure"} & set(loaded)
