import pytest

from lowres_mt.corpus.filters import line_fault, lost_content, pair_fault
from lowres_mt.corpus.identify import LanguageCheck


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" \u200b\t", "blank"),
        (". , ! " * 50, "junk"),
        ("x" * 3000, "junk"),
        ("click here " * 30, "junk"),
        ("Caf\ufffd au lait", "junk"),
        ("12 / 14", "junk"),
        ("Yes!", None),
        ("A form\ffeed.", None),
        ("See https://example.org/" + "a1B2c3D4e5F6g7H8i9J0kLmN" * 2 + " for the rules.", None),
        ("ខ្ញុំ\u200bទៅ\u200bផ្ទះ។", None),
    ],
)
def test_lines(text, reason):
    assert line_fault(text) == reason


@pytest.mark.parametrize(
    ("original", "translation", "reason"),
    [
        ("Annual Report 2016", "annual report 2016.", "copied"),
        ("He walked down the long road to the sea.", "Er ging die Straße die Straße die Straße die Straße", "looping"),
        (
            "He walked down the long road to the sea.",
            "他走了很长很长很长很长很长很长很长很长很长很长很长很长的路",
            "looping",
        ),
        ("No way, no way, no way, no way!", "Niemals, niemals, niemals, niemals!", None),
        ("The committee will meet again after the summer to vote on the plan.", "Der Ausschuss.", "length ratio"),
        (
            "The committee will meet again after the summer to vote on the plan.",
            "委员会将在夏季之后再次开会表决。",
            None,
        ),
        ("Hi!", "Guten Morgen!", None),
    ],
)
def test_pairs(original, translation, reason):
    assert pair_fault(original, translation) == reason


@pytest.mark.parametrize(
    ("original", "translation", "lost"),
    [
        ("It opened in 2018.", "បើកនៅឆ្នាំ ២០១៨។", False),
        ("It opened in 2018.", "Es öffnete 2019.", True),
        ("It cost 1,250,000.", "花了125万。", False),
        ("It cost 1,234.50 euros.", "Es kostete 1 234,50 Euro.", False),
        ("We are 12.", "Wir sind zwölf.", False),
        ("Come at 7.45 pm.", "Komm um 19:45.", False),
        ("See www.example.org/a.", "Siehe www.example.org/a.", False),
        ("See https://example.org/news today.", "Siehe https://example.org/Nachrichten heute.", True),
        ("Write to info@example.org.", "Schreiben Sie uns.", True),
        ("Good 😀 news", "Gute Nachrichten", True),
    ],
)
def test_lost_content(original, translation, lost):
    assert lost_content(original, translation) is lost


def test_only_plainly_foreign_text_is_foreign():
    check = LanguageCheck("eng")
    assert check.is_foreign("Die Regierung hat am Dienstag höhere Steuern auf Benzin angekündigt.")
    assert not check.is_foreign("The government announced higher taxes on Tuesday.")
    assert not check.is_foreign("OK")
