import random
import unicodedata
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from lowres_mt.corpus.exclusion import Exclusion
from lowres_mt.corpus.noise import BLANK, add_noise, shuffle_words
from lowres_mt.corpus.normalise import duplicate_key
from lowres_mt.corpus.records import Line
from lowres_mt.corpus.selection import mark_duplicates, mark_unsampled


def test_duplicates_agree_with_a_set():
    draw = random.Random(0)
    texts = [f"line {draw.randrange(6000)}" for _ in range(20_000)]
    kept = [line.text for line in mark_duplicates(Line(text, 0) for text in texts) if not line.skip]
    assert kept == list(dict.fromkeys(texts))


def test_spellings_share_a_key_and_meanings_do_not():
    assert duplicate_key("Hòa ở Đà Nẵng") == duplicate_key(unicodedata.normalize("NFD", "hoà  ở Ðà Nẵng"))
    assert duplicate_key("５００米") == duplicate_key("500 米")
    assert len({duplicate_key(text) for text in ("má", "mà", "ma", "1.5", "15")}) == 5


def test_a_sample_is_exact_and_even():
    lines = [Line("text" if i % 2 else "", i) for i in range(20)]
    draws = [[x.number for x in mark_unsampled(lines, 3, 10, seed) if x.text and not x.skip] for seed in range(1000)]
    assert {len(draw) for draw in draws} == {3}
    assert all(240 < count < 360 for count in Counter(n for draw in draws for n in draw).values())


def test_exclusion_sees_through_tokenising_and_into_longer_lines(tmp_path):
    (tmp_path / "test.tsv").write_text("it 's a long way home .\tes ist weit .\n")
    exclusion = Exclusion(tmp_path / "test.tsv", ("en", "de"))
    assert exclusion.covers("It’s a long way home.", "en")
    assert exclusion.covers("Wir gehen. Es ist weit.", "de")
    assert not exclusion.covers("It is a long way.", "en")
    assert not exclusion.covers("...", "en")


@given(st.integers(0, 40), st.integers())
def test_shuffling_is_local(count, seed):
    shuffled = shuffle_words([str(i) for i in range(count)], 3, random.Random(seed))
    assert sorted(map(int, shuffled)) == list(range(count))
    assert all(abs(int(word) - place) <= 3 for place, word in enumerate(shuffled))


def test_noise_rates_with_and_without_spaces():
    words = add_noise(" ".join(f"w{i}" for i in range(5000)), random.Random(0)).split()
    assert 4400 < len(words) < 4600
    assert 380 < words.count(BLANK) < 520
    chinese = add_noise("我们学习汉语" * 100, random.Random(0))
    assert " " not in chinese
    assert 30 < chinese.count(BLANK) < 80


def test_exclusion_crosses_chinese_scripts():
    exclusion = Exclusion((), ("zh", "vi"))
    exclusion.add(["這條路很長。", "我们在学习。"])
    assert [exclusion.covers(text, "zh") for text in ("这条路很长", "我們在學習。", "这条河很长。")] == [
        True,
        True,
        False,
    ]
