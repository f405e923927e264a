import stat
import subprocess
import zipfile
from types import SimpleNamespace

import psycopg
import pytest

from datta.backup import archive
from datta.errors import SetupError
from tests.operating.sites import Site, checks, register, start_sync, version_counts
from tests.support.origin import Origin
from tests.support.services import environment
from tests.support.stack import DATTA, Api, Stack
from tests.support.waiting import wait_until

VERSIONS = "SELECT id, document_id, number, snapshot_id, valid_from FROM ingestion_version"


@pytest.fixture(scope="module")
def taken(plant, tmp_path_factory):
    """A backup taken when a sync had stored four amended laws of ten."""
    file = tmp_path_factory.mktemp("backups") / "cópia de hoje.zip"
    with Origin() as origin, plant.database() as database:
        site = Site(origin, 10, held_from=4)
        source, first = register(plant.api, site.url)
        plant.api.wait_for_sync(first)
        cursor = plant.api.get("changes/feed/", page_size=100).json()["cursor"]
        site.days = 45
        site.open.clear()
        sync = start_sync(plant.api, source)
        wait_until(lambda: sum(version_counts(database, source)) == 14)
        versions = set(database.execute(VERSIONS))
        said = plant.run("backup", file).stdout
        site.open.set()
        plant.api.wait_for_sync(sync)
        yield SimpleNamespace(file=file, said=said, source=source, sync=sync, cursor=cursor, versions=versions)


def datta(env, *arguments):
    return subprocess.run([*DATTA, *map(str, arguments)], env=env, capture_output=True, text=True, timeout=120)


def altered(taken, folder, member, change):
    """A copy that is sound as a zip."""
    with zipfile.ZipFile(taken.file) as original, zipfile.ZipFile(folder / "altered.zip", "w") as copy:
        for name in original.namelist():
            copy.writestr(name, change(original.read(name)) if name == member else original.read(name))
    return folder / "altered.zip"


def test_the_file_is_private_and_the_secret_is_left_to_the_operator(plant, taken):
    assert stat.S_IMODE(taken.file.stat().st_mode) == 0o600
    assert list(taken.file.parent.iterdir()) == [taken.file]
    assert str(plant.home / "secret_key") in taken.said


def test_an_empty_home_gets_every_version_the_feed_and_the_running_sync(plant, taken):
    copy = Stack(DATTA_SECRET_KEY=(plant.home / "secret_key").read_text())
    assert copy.run("restore", taken.file).stderr == ""
    with copy, copy.database() as database:
        api = Api(copy.url, plant.api.session.headers["Authorization"].split()[1])
        assert api.wait_for_sync(taken.sync)["documents_changed"] == 10
        assert len(checks(api, taken.sync)) == 11
        assert taken.versions < set(database.execute(VERSIONS))
        assert version_counts(database, taken.source) == [2] * 10
        feed = api.get("changes/feed/", after=taken.cursor, page_size=100).json()["results"]
        assert [change["kind"] for change in feed] == ["MODIFIED"] * 10
        copy.run("verify")

        register(api, f"{feed[0]['url']}?depois")
        assert "--replace" in copy.run("restore", taken.file, check=False).stderr
        sources = api.get("connections/").json()["count"]
        copy.run("restore", taken.file, "--replace")
        assert api.get("connections/").json()["count"] == sources - 1
        assert api.wait_for_sync(taken.sync)["documents_changed"] == 10


def test_an_outside_database_is_restored_whole_or_left_alone(services, taken, tmp_path):
    with psycopg.connect(services.database_url, autocommit=True) as server:
        server.execute("CREATE ROLE tenant LOGIN")
        server.execute("CREATE DATABASE datta_outside OWNER tenant")
    url = f"{services.database_url}_outside".replace("//datta@", "//tenant@")
    env = environment(tmp_path / "home", DATABASE_URL=url)
    with psycopg.connect(url, autocommit=True) as database:
        database.execute("CREATE TABLE payroll AS SELECT 1")
        assert "--replace" in datta(env, "restore", taken.file).stderr
        cut = altered(taken, tmp_path, archive.DUMP, lambda dump: dump[:-2000])
        assert "Nada foi alterado" in datta(env, "restore", cut, "--replace").stderr
        assert database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall() == [
            ("payroll",)
        ]
        assert "outra chave secreta" in datta(env, "restore", taken.file, "--replace").stderr
        assert set(database.execute(VERSIONS)) == taken.versions


def test_a_backup_from_a_newer_datta_is_refused_before_any_database_is_made(taken, tmp_path):
    newer = altered(taken, tmp_path, archive.MANIFEST, lambda text: text.replace(b"monitor.0001", b"monitor.9999"))
    assert "monitor.9999" in datta(environment(tmp_path / "home"), "restore", newer).stderr
    assert not (tmp_path / "home" / "postgres").exists()


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda data: data[:-1], "danificado"),
        (lambda data: data[:5000], "danificado"),
        (lambda data: data[:9000] + bytes([data[9000] ^ 1]) + data[9001:], "danificado"),
        (lambda data: b"", "não é um backup"),
        (lambda data: data[data.index(b"PGDMP") :], "não é um backup"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(taken, tmp_path, spoil, complaint):
    (tmp_path / "file").write_bytes(spoil(taken.file.read_bytes()))
    with pytest.raises(SetupError, match=complaint), archive.reading(tmp_path / "file"):
        pass


def test_only_a_whole_backup_replaces_a_file_and_only_an_earlier_backup(taken, tmp_path):
    manifest = archive.Manifest("1", "", "", [])
    earlier, other = tmp_path / "earlier", tmp_path / "other"
    earlier.write_bytes(taken.file.read_bytes())
    other.write_text("Ata da reunião")
    with pytest.raises(KeyboardInterrupt), archive.writing(earlier, manifest):
        raise KeyboardInterrupt
    with pytest.raises(SetupError, match="já existe"), archive.writing(other, manifest):
        pass
    assert earlier.read_bytes() == taken.file.read_bytes()
    assert sorted(tmp_path.iterdir()) == [earlier, other]
