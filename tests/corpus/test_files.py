import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from lowres_mt import InputError
from lowres_mt.corpus.files import read_lines


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (b"", []),
        (b"\xef\xbb\xbf", []),
        (b"a\n\nb", ["a", "", "b"]),
        (b"\xef\xbb\xbfa\r\nb\r\n", ["a", "b"]),
        ("a\rb\u2028c\x85d\fe\n".encode(), ["a\rb\u2028c\x85d\fe"]),
    ],
)
def test_a_line_ends_at_lf_or_crlf_only(tmp_path, content, lines):
    (tmp_path / "a").write_bytes(content)
    assert list(read_lines(tmp_path / "a")) == lines


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst"])
def test_compressed_files_are_read_whole_or_refused(tmp_path, ending):
    path = tmp_path / f"a.{ending}"
    lines = [f"line {i * i}" for i in range(2000)]
    with xopen(path, "wt", threads=0) as file:
        file.write("\n".join(lines))
    assert list(read_lines(path)) == lines
    for damaged in path.read_bytes()[:-40], b"this is plain text, and not compressed":
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="cannot be read"):
            list(read_lines(path))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_another_encoding_is_refused_until_it_is_named(tmp_path, encoding):
    (tmp_path / "a.en").write_bytes("Café\r\nTwo\r\n".encode(encoding))
    with pytest.raises(InputError, match=r"a\.en.*--encoding"):
        list(read_lines(tmp_path / "a.en"))
    assert list(read_lines(tmp_path / "a.en", encoding)) == ["Café", "Two"]


def test_a_bad_byte_is_placed_on_its_line(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"good line\n" * 5000 + b"bad \xff\n"))
    with pytest.raises(InputError, match="line 5,001"):
        list(read_lines(tmp_path / "a.gz"))


@given(st.lists(st.text("aé ", max_size=30)), st.sampled_from(["\n", "\r\n"]))
def test_long_lines_keep_their_place_and_show_that_they_are_long(tmp_path_factory, lines, end):
    path = tmp_path_factory.getbasetemp() / "long"
    path.write_bytes("".join(line + end for line in lines).encode())
    assert list(read_lines(path, limit=10)) == [line[:11] for line in lines]
