import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowres_mt.corpus.normalise import standard_spelling
from lowres_mt.mine.evidence import Evidence, gather
from lowres_mt.mine.gaps import find_gaps
from lowres_mt.mine.names import find_names
from lowres_mt.mine.negation import negations
from lowres_mt.mine.numbers import find_numbers, unanswered


def evidence(source, target, langs):
    return Evidence(*gather(([source], [target]), langs)[0])


def disagreeing(one, other):
    a, b = find_numbers(one), find_numbers(other)
    return unanswered(a, b) + unanswered(b, a)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("招聘了4万名", "tuyển 40.000 người"),
        ("ឆ្នាំ ២០១៨", "in 2018"),
        ("1,250,000 tonnes", "125万吨"),
        ("2,5 tỷ đồng", "25亿越盾"),
        ("3.5 million", "3 500 000"),
        ("第十二届", "khóa 12"),
        ("Đại hội XII", "the 12th congress"),
        ("at 7 pm", "um 19 Uhr"),
        ("ngày 12/5/2016", "2016年5月12日"),
    ],
)
def test_numbers_agree_by_value(one, other):
    assert disagreeing(one, other) == 0


@pytest.mark.parametrize(("one", "other"), [("4万名", "4 người"), ("ឆ្នាំ ២០១៨", "in 2019"), ("1.5 km", "15 km")])
def test_numbers_disagree_by_value(one, other):
    assert disagreeing(one, other) == 2


@given(st.integers(1, 10**12), st.sampled_from(",. "))
def test_grouping_marks_never_change_a_number(number, mark):
    assert disagreeing(f"{number:,}".replace(",", mark), str(number)) == 0


@given(st.text("0123456789.,，' 万千十三IVX٣២kmA?", max_size=60), st.text(max_size=60))
def test_evidence_is_finite_and_symmetric_for_any_text(one, other):
    assert evidence(one, other, ("zh", "vi")) == evidence(other, one, ("vi", "zh"))


def test_names():
    text = "Yesterday Ms Lan left Hà Nội. Then NATO met."
    assert [text[a:b] for a, b in find_names(text)] == ["Yesterday Ms Lan", "Hà Nội", "Then NATO"]
    assert find_names("Rain fell. Nobody came.") == []
    assert evidence("We met Boris in Moskva.", "Мы видели Бориса в Москве.", ("en", "ru")).names_missing == 0
    assert evidence("We met Peter there.", "Мы видели там Бориса.", ("en", "ru")).names_missing > 0


@pytest.mark.parametrize(
    ("text", "lang", "negated"),
    [
        ("他不同意", "zh", True),
        ("不断发展", "zh", False),
        ("Hàng không Việt Nam", "vi", False),
        ("I don't", "en", True),
        ("是不是他", "zh", False),
        ("Anh khỏe không?", "vi", False),
    ],
)
def test_negation(text, lang, negated):
    assert bool(negations(text, lang)) == negated


def test_only_a_plain_disagreement_on_negation_is_put_to_the_encoder():
    asked = []

    def encode(texts, lang):
        asked.extend(texts)
        return np.zeros((len(texts), 2), np.float32)

    vectors = np.eye(2, dtype=np.float32)[:1], np.eye(2, dtype=np.float32)[1:]
    for source, lang in ("Вӑл килмерӗ.", "cv"), ("He never came.", "en"), ("He came.", "en"):
        find_gaps(([source], ["Он не пришёл."]), (lang, "ru"), vectors, encode)
    assert asked == ["Он пришёл."]


def test_spellings_meet():
    assert standard_spelling("CÂY CẦU DÀI 5 MÉT", "vi") == "Cây cầu dài 5 mét"
    assert standard_spelling("越南 加入 了 WTO", "zh") == "越南 加入 了 WTO"
    assert standard_spelling("這座橋長５００米", "zh") == "这座桥长500米"
    assert standard_spelling("Ðà hoa\u0300 quý", "vi") == "Đà hòa quý"
