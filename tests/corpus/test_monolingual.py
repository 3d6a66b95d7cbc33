import json

import pytest
import toy

from lowres_mt import InputError
from lowres_mt.corpus.monolingual import Monolingual


def documents(tmp_path, texts, lang):
    path = toy.write_lines(tmp_path / "docs.jsonl", (json.dumps({"text": text}) for text in texts))
    source = Monolingual(path, lang)
    return [line.text for line in source], source.trimmed


def test_documents_give_sentences_with_their_place(tmp_path):
    records = [{"id": 7, "title": "Rain", "text": "It rained. We stayed in.\nThen it stopped."}, {"text": ""}]
    path = toy.write_lines(tmp_path / "docs.jsonl", map(json.dumps, records))
    assert [(line.text, line.number, line.document) for line in Monolingual(path, "en")] == [
        *((text, 1, "7") for text in ("Rain", "It rained.", "We stayed in.", "Then it stopped.")),
        ("", 2, "2"),
    ]


def test_a_folder_of_wrapped_text(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "b.txt").write_text("A title\nThe road runs\nalong the coast to\nDover. It ends.\n")
    (tmp_path / ".DS_Store").write_bytes(b"\xff\x00")
    assert [(line.text, line.number, line.document) for line in Monolingual(tmp_path, "en")] == [
        ("A title", 1, "sub/b.txt"),
        ("The road runs along the coast to Dover.", 2, "sub/b.txt"),
        ("It ends.", 2, "sub/b.txt"),
    ]


def test_repeated_datelines_credits_and_end_marks_are_trimmed(tmp_path):
    stories = toy.sentences(12, seed=3)
    towns = ["LEEDS", "YORK", "HULL"]
    texts = [
        f"A street. (Photo: Desk {i}) {towns[i % 3]} (Wire) - {story} The Union (EU) agreed./. (WIRE)"
        for i, story in enumerate(stories)
    ]
    lines, trimmed = documents(tmp_path, texts, "en")
    assert lines == [line for story in stories for line in ("A street.", story, "The Union (EU) agreed.")]
    assert trimmed == 4 * 12


def test_chinese_datelines(tmp_path):
    texts = [f"山川社{'东西南北'[i % 4]}城{i}日——第{i}座桥开通了。（山川社——SC）" for i in range(10)]
    assert documents(tmp_path, texts, "zh") == ([f"第{i}座桥开通了。" for i in range(10)], 20)


def test_what_is_rare_or_part_of_a_sentence_stays(tmp_path):
    texts = [f"The {'Leeds - York' if i % 3 else 'old'} line {i} is shut (again), they say." for i in range(9)]
    texts += [f"The bus {i} is late." for i in range(9)] + ["LEEDS - It snowed. (Photo: Desk)"]
    lines, trimmed = documents(tmp_path, texts, "en")
    assert (" ".join(lines), trimmed) == (" ".join(texts), 0)


@pytest.mark.parametrize(("name", "message"), [("a.jsonl", '"text" field.*body'), ("a.tsv", "file of pairs")])
def test_refusals(tmp_path, name, message):
    (tmp_path / name).write_text('{"body": "Hello."}')
    with pytest.raises(InputError, match=message):
        list(Monolingual(tmp_path / name, "en"))
