import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowres_mt.corpus.sentences import Splitter


@pytest.mark.parametrize(
    ("lang", "sentences"),
    [
        ("en", ["Mr. Lee paid 3.5 dollars.", "He left."]),
        ("en", ['"Why?" she asked.', "Nobody knew."]),
        ("en", ["See https://example.org/a?b=1 today."]),
        ("en", ["it is late.", "we go home."]),
        ("zh", ["他来了。", "她说：“好。”", "我们走吧！"]),
        ("vi", ["Ông sống ở TP. Hồ Chí Minh.", "Trời mưa./."]),
        ("km", ["ខ្ញុំ\u200bទៅ\u200bផ្ទះ។", "គាត់\u200bមក។"]),
        ("my", ["မိုးရွာသည်။", "သူလာသည်။"]),
    ],
)
def test_splitting(lang, sentences):
    assert Splitter(lang, within_quotes=True)(("" if lang == "zh" else " ").join(sentences)) == sentences


def test_a_quotation_is_split_only_for_translating():
    text = '"We came early. We left late," he said.'
    assert Splitter("en")(text) == [text]
    assert Splitter("en", within_quotes=True)(text) == ['"We came early.', 'We left late," he said.']


@given(st.text('Aab .!?"。។😀“”()1\ud800'), st.sampled_from(["en", "zh", "km", "vi"]))
def test_only_white_space_is_lost(text, lang):
    sentences = Splitter(lang, within_quotes=True)(text)
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(sentences)
