import pytest

from lowres_mt import InputError
from lowres_mt.corpus.languages import check_pair, choose

NLLB = ["zho_Hant", "zho_Hans", "deu_Latn", "arb_Arab", "ary_Arab", "prs_Arab", "pes_Arab", "nob_Latn", "swh_Latn"]


@pytest.mark.parametrize(
    ("code", "offered", "chosen"),
    [
        *((code, NLLB, "zho_Hans") for code in ("zh", "zho", "zh-CN", "zho_Hans", "cmn", "ZH")),
        *((code, ["zh", "de"], "zh") for code in ("zho", "zh-CN", "zho_Hans")),
        ("zh-TW", NLLB, "zho_Hant"),
        ("ar", NLLB, "arb_Arab"),
        ("fa", NLLB, "pes_Arab"),
        ("no", NLLB, "nob_Latn"),
        ("sw", NLLB, "swh_Latn"),
        ("ger", ["en_XX", "de_DE"], "de_DE"),
        ("en-GB", ["en_XX", "de_DE"], "en_XX"),
        ("nso", ["ns", "no"], "ns"),
    ],
)
def test_any_spelling_finds_the_models_own(code, offered, chosen):
    assert choose(code, offered, "M cannot write") == chosen


@pytest.mark.parametrize(("code", "nearest"), [("dee", "de"), ("German", "de"), ("zh-Hant", "zh")])
def test_a_refusal_starts_with_the_nearest_code(code, nearest):
    with pytest.raises(InputError, match=f"nearest codes: {nearest},"):
        choose(code, ["fr", "de", "zh", "ro"], "M cannot write")


def test_a_model_may_read_a_script_that_it_does_not_write():
    assert choose("zh-Hant", ["zh"], "M cannot read", any_script=True) == "zh"


@pytest.mark.parametrize(("pair", "message"), [(("en", "eng"), "same language"), (("english", "de"), "mean en")])
def test_bad_pairs(pair, message):
    with pytest.raises(InputError, match=message):
        check_pair(*pair)
