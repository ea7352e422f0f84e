import csv
import errno
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans import InputError, LocansError
from locans.media.files import read_json, read_rows, read_text, write_atomically

cell = st.text('abcé 1."', min_size=1, max_size=8).map(str.strip).filter(bool)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_in_the_encodings_that_editors_save(tmp_path, encoding):
    (path := tmp_path / "a.txt").write_text(text := "Press Start at the café, then wait at 40 °C.", encoding)
    assert read_text(path) == text


@given(st.lists(st.lists(cell, min_size=3, max_size=3), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_tables_read_back_with_any_delimiter(tmp_path_factory, rows, delimiter):
    with (path := tmp_path_factory.getbasetemp() / "table.csv").open(
        "w", encoding="utf-8-sig", newline=""
    ) as file:
        csv.writer(file, delimiter=delimiter).writerows([*rows, [], ["", "", ""]])
    assert [cells for _, cells in read_rows(path)] == rows


def test_broken_files_name_their_line(tmp_path):
    (path := tmp_path / "a.json").write_text('{\n"a": }')
    with pytest.raises(InputError, match="line 2"):
        read_json(path)
    path.write_text('a,b\n"open,c\n')
    with pytest.raises(InputError, match="not valid CSV"):
        read_rows(path)


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomically(tmp_path / "file", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(LocansError, match="file cannot be written: No space left"):
        write_atomically(tmp_path / "file", b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("text", ["担肠畅疵" * 5 + "担", "é", "Ã©", "°±²", "a,b\n" * 9 + "Žđ ☃"])
def test_valid_utf_8_is_read_as_utf_8(tmp_path, text):
    (path := tmp_path / "a.txt").write_bytes(text.encode())
    assert read_text(path) == text


@pytest.mark.parametrize(
    "content", ["Нажмите кнопку".encode("cp1251"), "按下开始按钮".encode("gbk"), b"\x89PNG\0\0\0\rIHDR"]
)
def test_other_bytes_are_not_passed_off_as_text(tmp_path, content):
    (path := tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_text(path)
