"""Whether a sentence holds a negation, for the languages whose negating words are listed here."""

from functools import cache

from lowres_mt.corpus.patterns import Pattern

# Whole words.
_WORDS = {
    "af": "nie nooit geen niks niemand sonder",
    "ar": "و?لا و?لم و?لن و?ليست? غير عدم دون بدون",
    "bg": "не няма\\w* никога нищо никой без",
    "bn": "না নয় নেই \\w+নি",
    "ca": "no mai ni cap ningú sense tampoc",
    "cs": r"ne\w*[tláíeiyuoaěš] ne není nikdy nic nikdo žádn\w+ bez",
    "da": "ikke aldrig ingen intet uden",
    "de": r"nicht nichts nie niemals niemand\w* kein\w* ohne weder nein",
    "el": "δεν? μην? όχι ποτέ ούτε χωρίς",
    "en": r"not no never none nobody nothing neither nor without cannot unable \w+n['’]t",
    "es": r"no nunca jamás nada nadie ning[uú]n\w* ni sin tampoco",
    "et": "ei pole ära mitte ilma",
    "fa": r"نه نیست\w* نمی\w* ندار\w+ نبود\w* نشد\w* نکرد\w* هرگز هیچ بدون",
    "fi": r"ei\w* en et emme ette älä ilman",
    "fr": r"ne n['’]\w+ non jamais rien aucune? sans ni",
    "gl": "non nunca nada ninguén ningunha? nin sen",
    "he": r"[וש]?לא [וש]?אינ\w* [וש]?אין בלי ללא מעולם אל",
    "hi": "नहीं न मत बिना",
    "hr": r"ne ni nije nis\w+ nema\w* neć\w+ nikada? ništa nitko bez",
    "hu": r"nem ne sem soha semmi\w* senki\w* nincs\w* nélkül",
    "id": "tidak tak bukan belum jangan tanpa",
    "it": r"non no mai niente nulla nessun\w* né senza",
    "ms": "tidak tak bukan belum jangan tanpa tiada",
    "nb": "ikke aldri ingen intet uten",
    "nl": "niet niets nooit geen niemand zonder",
    "oc": "pas non jamai cap degun sens ni",
    "pl": r"nie nigdy nic nikt żad\w+ bez",
    "pt": r"não nunca jamais nada ninguém nenhum\w* nem sem",
    "ro": r"nu n-\w+ nici\w* nimic nimeni fără",
    "ru": r"не нет ни никогда ничего никто нельзя без",
    "sv": "inte ej aldrig ingen inget inga utan",
    "sw": r"si(?:o|yo|ku\w+|ja\w+|ta\w+)? ha(?:ku|ja|ta|wa|i|tu|u|ya|ki|vi|zi|li)\w{3,} hapana bila",
    "tl": "hindi wala\\w* huwag",
    "tr": r"değil\w* yok\w* hiç\w* asla \w+m[ıiuü]yor\w* \w+m[ae](?:[dm][ıi]|z|y[ae]|dan|den)\w*",
    "uk": "не ні немає ніколи нічого ніхто без",
    "ur": "نہیں نہ مت بغیر",
    # At the end of a clause, không and chưa only make it a question.
    "vi": r"(?<!hàng\s|phòng\s)không(?=\s\w)(?!\s(?:gian|khí|quân|ngừng|chỉ|những|ạ|vậy|nhỉ)\b) chưa(?=\s\w) "
    r"chẳng(?!\shạn) đừng",
}
# Parts of words, or scripts without spaces.
_PARTS = {
    "ja": "ない|なかっ|ません|ず[、に]",
    "km": "មិន|គ្មាន|ពុំ|អត់|កុំ",
    "ko": r"않|없|못|아니|\b안\s",
    "lo": "ບໍ່",
    "th": "ไม่|อย่า(?!ง)",
    # So does a verb said twice, as in 是不是.
    "zh": r"(.)[不没]\1(*SKIP)(*FAIL)|(?<!对|差)不(?![断仅少久过但管论错只]|同(?!意))"
    r"|没(?!有?[吗？?])|未(?!来)|无(?![论线数])|并非|(?<![特分区性级告类个])别(?![人的])|勿",
}


@cache
def _pattern(language: str) -> Pattern | None:
    if language in _WORDS:
        return Pattern(rf"(?i)\b(?:{'|'.join(_WORDS[language].split())})\b")
    return Pattern(_PARTS[language]) if language in _PARTS else None


def negations(text: str, language: str) -> list[tuple[int, int]] | None:
    """Where the negating words are. None for a language with no list."""
    pattern = _pattern(language)
    return [found.span() for found in pattern.finditer(text)] if pattern else None
