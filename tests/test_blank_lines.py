import gzip
import zipfile

import pytest

from towhom import ChatFormatError
from towhom.readers import read

CHAT = b'{"speaker": "Ana", "text": "hello"}\n'


@pytest.mark.parametrize("blank", [b"\n", b" \r\n"])
def test_packed_line_ends_are_refused_but_a_plain_file_is_read(blank, tmp_path, monkeypatch):
    monkeypatch.setattr("towhom.readers.files.source._MOST_BLANKS", 100)
    data = (CHAT + blank * 60) * 2
    (tmp_path / "a.jsonl").write_bytes(data)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(data))
    (tmp_path / "spaced.jsonl.gz").write_bytes(gzip.compress((CHAT + blank) * 200))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.jsonl", data)
    assert [len(list(read(tmp_path / name))) for name in ("a.jsonl", "spaced.jsonl.gz")] == [2, 200]
    for name in ("a.zip", "a.jsonl.gz"):
        with pytest.raises(ChatFormatError, match="over 100 empty lines"):
            list(read(tmp_path / name))
