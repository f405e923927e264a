"""`make messages`: brings the English catalogue up to date with the source, and compiles both catalogues.

The Portuguese one translates the admin theme's English. It is kept by hand, so nothing is merged into it.
"""

import contextlib
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from django.core.management import call_command
from django.core.management.commands import makemessages

from monitor.schedule import PRESETS

ROOT = Path(__file__).parents[2]
PACKAGES = ("audit", "datta", "ingestion", "monitor")
ENGLISH, PORTUGUESE = (Path(__file__).parent / language / "LC_MESSAGES/django.po" for language in ("en", "pt_BR"))
# Held by plain-Python modules and translated where they are shown, so extraction cannot see them.
TRANSLATED_AT_RUN_TIME = (*PRESETS.values(),)


def extract(folder: Path) -> Path:
    """Every message of the source, as a template in `folder`. Works on a copy: Django writes beside what it reads."""
    for package in PACKAGES:
        skipped = shutil.ignore_patterns("locale", "migrations", "static", "__pycache__")
        shutil.copytree(ROOT / package, folder / package, ignore=skipped)
    (folder / "run_time.py").write_text("".join(f"_({text!r})\n" for text in TRANSLATED_AT_RUN_TIME), "utf-8")
    (folder / "locale").mkdir()
    with contextlib.chdir(folder):
        call_command(makemessages.Command(), locale=["en"], no_location=True, keep_pot=True, verbosity=0)
    template = folder / "locale/django.pot"
    template.write_text(re.sub(r'"POT-Creation-Date: .*\n', "", template.read_text("utf-8")), "utf-8")
    return template


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        merge = ["msgmerge", "--quiet", "--no-fuzzy-matching", "--update", "--backup=none"]
        subprocess.run([*merge, ENGLISH, extract(Path(folder))], check=True)
    subprocess.run(["msgattrib", "--no-obsolete", "--no-wrap", "--output-file", ENGLISH, ENGLISH], check=True)
    for catalogue in (ENGLISH, PORTUGUESE):
        options = ["--check-format", "--statistics", "--output-file", str(catalogue.with_suffix(".mo"))]
        subprocess.run(["msgfmt", *options, catalogue], check=True)


if __name__ == "__main__":
    main()
