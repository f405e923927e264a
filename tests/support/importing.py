"""Other monitors' files, made in memory."""

import io
import json
import zipfile

import yaml

HOST = "http://127.0.0.1:9"


def as_yaml(*documents):
    return yaml.safe_dump_all(documents, allow_unicode=True)


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return stream.getvalue()


def left_out(holder):
    return {omission.setting for omission in holder.left_out}
