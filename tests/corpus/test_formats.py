import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowres_mt import InputError, Pair
from lowres_mt.corpus.parallel import Parallel
from lowres_mt.corpus.writers import PairWriter
from lowres_mt.jobs.outputs import Outputs

LANGS = ("en", "de")
PAIRS = [('He said "no", and left.', "Er sagte nein; dann ging er."), ("The house is small.", "Das Haus ist klein.")]


def read(path, langs=LANGS):
    return [(pair.source, pair.target) for pair in Parallel(path, langs)]


def write(folder, name, pairs, manifest):
    writer = PairWriter(folder / name, LANGS)
    outputs = Outputs(writer.targets, None)
    outputs.write([writer.render([Pair(*pair) for pair in pairs])], folder)
    outputs.publish(folder, manifest)
    return folder / name


texts = st.text('aé中<&>"\\\t\r\x0c\x85\u2028', max_size=8).map("x{}x".format)


@pytest.mark.parametrize("name", ["a.tsv", "a.jsonl.gz", "a.tmx", "a.{lang}", "a.{lang}.zst"])
@given(pairs=st.lists(st.tuples(texts, texts), max_size=4))
def test_what_is_written_reads_back_either_way_round(tmp_path_factory, name, pairs):
    path = write(tmp_path_factory.getbasetemp(), name, pairs, {"columns": list(LANGS)})
    spaces = str.maketrans(dict.fromkeys("" if "jsonl" in name else "\t\r\x0c\x85\u2028", " "))
    expected = [(source.translate(spaces), target.translate(spaces)) for source, target in pairs]
    assert read(path) == expected
    assert read(path, ("de", "en")) == [pair[::-1] for pair in expected]


@pytest.mark.parametrize("name", ["a.tsv", "a.jsonl", "a.{lang}"])
def test_a_pair_is_one_line_for_any_reader(tmp_path, name):
    for text in PairWriter(tmp_path / name, LANGS).render([Pair("a\u2028b\x85c\x1cd", "e\rf\vg\nh")]):
        assert len(text.splitlines()) == 1


def test_the_manifest_removes_a_tag_and_guards_the_languages(tmp_path):
    path = write(tmp_path, "a.tsv", [("<X> The house.", "Das Haus.")], {"columns": list(LANGS), "tag": "<X>"})
    assert read(path) == [("The house.", "Das Haus.")]
    with pytest.raises(InputError, match="holds en and de, not en and fr"):
        read(path, ("en", "fr"))


ROWS = '"He said ""no"", and left."{0}"Er sagte nein; dann ging er."\r\nThe house is small.{0}Das Haus ist klein.\r\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", ROWS.format(",")),
        ("a.csv", "\ufeffEnglish;Deutsch\r\n" + ROWS.format(";")),
        ("a.CSV", "sep=;\r\nMy sentences;\r\n;\r\nen-GB;de-DE\r\n" + ROWS.format(";") + ";\r\n"),
        ("a.csv", "source\ttarget\n" + ROWS.format("\t")),
        (
            "a.csv",
            'id,de,en\n1,Er sagte nein; dann ging er.,"He said ""no"", and left."\n2,{1},{0}\n'.format(*PAIRS[1]),
        ),
        ("a.tsv", "".join(f"{en}\t{de}\t0.93\n\n" for en, de in PAIRS)),
        ("a.tsv", ROWS.format("\t").replace('"Er sagte nein; dann ging er."', PAIRS[0][1])),
        ("a.tsv", "Export of May\n\nen\tde\n" + "".join(f"{en}\t{de}\n" for en, de in PAIRS)),
        ("a.tsv", "de\ten\n" + "".join(f"{de}\t{en}\n" for en, de in PAIRS)),
        ("a.jsonl", "\n".join(json.dumps({"deu": de, "eng": en, "id": 1}) for en, de in PAIRS)),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read(tmp_path / name) == PAIRS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "One.\tEins.\nTwo\tthree\tvier\n", "line 2: 3 columns"),
        ("a.tsv", "One.\tEins.\rTwo.\tZwei.\r", "CR alone"),
        ("a.tsv", "One.  Eins.\n", "no tabs"),
        ("a.tsv", "".join(f"{de}\t{en}\n" for en, de in PAIRS), "de where en should be"),
        ("a.csv", "One,Eins,Uno\n", "header row"),
        ("a.csv", 'en,de\nOne,"Eins\nTwo,Zwei\n', "line 2: not valid CSV"),
        ("a.jsonl", '{"translation": {"en": "One", "fr": "Un"}}', "fields are en, fr"),
        ("a.jsonl", '[\n{"en": "One"}]', "line 1: not one JSON object"),
        ("a.tmx", "<tmx><body><tu>", "not well-formed"),
        ("a.tmx", '<tmx><body><tu><tuv xml:lang="fr"><seg>Un</seg></tuv></tu></body></tmx>', "languages: fr"),
        ("a.txt", "One\tEins\n", "names no format"),
    ],
)
def test_refusals_name_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_aligned_files_must_align(tmp_path):
    (tmp_path / "a.en").write_text("One.\nTwo.\n\n")
    (tmp_path / "a.de").write_text("Eins.\nZwei.")
    assert read(tmp_path / "a.{lang}") == [("One.", "Eins."), ("Two.", "Zwei.")]
    (tmp_path / "a.de").write_text("Eins.\n")
    with pytest.raises(InputError, match=r"has 3 lines but .*a\.de has 1\."):
        read(tmp_path / "a.{lang}")


def test_tmx_keeps_words_and_drops_formatting_codes(tmp_path):
    content = """<?xml version="1.0" encoding="UTF-16"?><!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx><body><tu>
    <tuv xml:lang="DE-de"><seg>Das <hi>große</hi> Haus</seg></tuv>
    <tuv xml:lang="en-US"><seg>The <bpt i="1">&lt;b></bpt>big<ept i="1">&lt;/b></ept><!-- x --> house</seg></tuv>
    </tu></body></tmx>"""
    (tmp_path / "a.tmx").write_bytes(content.encode("utf-16"))
    assert read(tmp_path / "a.tmx") == [("The big house", "Das große Haus")]


def test_tmx_cannot_pull_in_another_file(tmp_path):
    (tmp_path / "private").write_text("private")
    (tmp_path / "a.tmx").write_text(
        f'<!DOCTYPE tmx [<!ENTITY x SYSTEM "{(tmp_path / "private").as_uri()}">]><tmx><body><tu>'
        '<tuv xml:lang="en"><seg>&x;</seg></tuv><tuv xml:lang="de"><seg>a</seg></tuv></tu></body></tmx>'
    )
    with pytest.raises(InputError):
        read(tmp_path / "a.tmx")
