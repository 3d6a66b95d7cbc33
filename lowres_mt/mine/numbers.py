"""The numbers in a sentence, by value: 3万, 30.000 and 30 thousand are one number, and ២០១៨ is 2018."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Stems of the words that multiply the number before them, or in a few languages after them.
_SCALES = {
    2: r"百|trăm",
    3: r"千|nghìn|ngàn|thousand|tausend|duizend|tusen|mil\b|mille\b|mila\b|тыс|тис|пин|bin\b|ribu|elfu|אלף|ألف|آلاف"
    r"|ពាន់|ພັນ|พัน|हजार|हज़ार|ሺ|천|k\b",
    4: r"万|萬|vạn|ម៉ឺន|หมื่น|만",
    5: r"十万|lakh|लाख|សែន|ແສນ|แสน|သိန်း|ලක්ෂ",
    6: r"百万|triệu|mil+[ijyh]?[oóõ]|mio\b|mln|m\b|млн|ми[лљ]+[иьј]?[ой]|міль[йо]|juta|מיליו|مليون|ملايين|លាន|ລ້ານ|ล้าน"
    r"|ሚሊ[ዮየ]ን|သန်း|මිලියන|मिलियन|백만",
    7: r"千万|crore|करोड|천만",
    8: r"亿|億|억",
    9: r"十亿|tỷ|tỉ\b|bil+[ijyh]?[oóõ]|mil+[ijy]?ar|mil millones|mrd|bn\b|млрд|милли?ард|мільярд|מיליארד|مليار|ពាន់លាន"
    r"|ຕື້|พันล้าน|ቢሊ[ዮየ]ን|බිලියන|अर[्]?ब",
    12: r"万亿|兆|trillion|nghìn tỷ|ngàn tỷ|трлн|триллион",
}
_LONGEST_FIRST = sorted(((stem, power) for power, stems in _SCALES.items() for stem in stems.split("|")), reverse=True)
_SCALE_AFTER = re.compile(
    r"[\s多余-]{0,2}(?:"
    + "|".join(f"({stem})" for stem, _ in sorted(_LONGEST_FIRST, key=lambda entry: -len(entry[0])))
    + ")",
    re.IGNORECASE,
)
_POWERS = [power for _, power in sorted(_LONGEST_FIRST, key=lambda entry: -len(entry[0]))]
_SCALE_BEFORE = re.compile(r"(?:(elfu)|(milioni|මිලියන|သန်း)|(bilioni|බිලියන))\s*$")
_FIGURES = re.compile(r"\d{1,3}(?:[ \u202f]\d{3}(?!\d))+(?:[.,]\d+)?|\d{1,3}(?:，\d{3}(?!\d))+|\d+(?:[.,'’٫٬]\d+)*")
_SEPARATOR = re.compile(r"\D")
_ROMAN = re.compile(r"(?<![A-Za-z])(?=[IVX])(X{0,3})(IX|IV|V?I{0,3})(?![A-Za-z])")
_UNITS = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
_HAN_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
_HAN_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_HAN_NUMBER = re.compile(f"[{''.join(_HAN_DIGITS)}{''.join(_HAN_POWERS)}]{{1,16}}")
_LONGEST = 30  # digits


class Numbers(NamedTuple):
    figures: list[tuple[float, ...]]  # each with its possible readings, the likeliest first
    spelled: set[float]  # these can answer a figure, but need no answer themselves: 一 is also "a"


def _readings(figure: str) -> list[float]:
    groups = _SEPARATOR.split(figure[:_LONGEST].rstrip(".,'’٫٬， \u202f"))
    if len(groups) == 1:
        return [float(groups[0])]
    marks: list[str] = _SEPARATOR.findall(figure)
    if len(groups[-1]) == 3 and int(groups[0]) and len(set(marks)) == 1:
        whole = [float("".join(groups))]
        return whole + [float(group) for group in groups] * marks[0].isspace()
    if len(groups) == 2 or marks[-1] != marks[0]:
        decimal = [float(f"{''.join(groups[:-1])}.{groups[-1]}")]
        return decimal + [float(group) for group in groups] * (len(groups) == 2 and len(groups[1]) >= 2)
    return [float(group) for group in groups]  # a date


def _han_value(numeral: str) -> float:
    if not any(character in _HAN_POWERS for character in numeral):
        return float("".join(str(_HAN_DIGITS[digit]) for digit in numeral))
    total = section = digit = 0
    for character in numeral:
        power = _HAN_POWERS.get(character)
        if power is None:
            digit = _HAN_DIGITS[character]
        elif power < 10**4:
            section, digit = section + (digit or 1) * power, 0
        else:
            group = section + digit
            total = (total + group) * power if total < power else total + group * power
            total, section, digit = total or power, 0, 0
    return float(total + section + digit)


def _spelled(text: str) -> Iterator[float]:
    yield from map(_han_value, _HAN_NUMBER.findall(text))
    yield from (10.0 * len(tens) + _UNITS.index(units) for tens, units in _ROMAN.findall(text) if tens or units)


def find_numbers(text: str) -> Numbers:
    figures = []
    for figure in _FIGURES.finditer(text):
        readings = _readings(figure[0])
        if scale := _SCALE_AFTER.match(text, figure.end()):
            power = _POWERS[(scale.lastindex or 1) - 1]
            # 万 is never anything else, but "m" may be metres.
            certain = scale[0][-1] in "万萬亿億"
            readings = [round(readings[0] * 10**power, 6), *([] if certain else readings)]
        elif scale := _SCALE_BEFORE.search(text, max(0, figure.start() - 10), figure.start()):
            readings.insert(0, round(readings[0] * 1000 ** (scale.lastindex or 1), 6))
        figures.append(tuple(readings))
    return Numbers(list(dict.fromkeys(figures)), set(_spelled(text)))


def unanswered(own: Numbers, other: Numbers) -> int:
    """How many of one side's figures the other side lacks."""
    offered = other.spelled.union(*other.figures)
    # 7 pm is 19:00, and the 80s are the 1980s.
    offered |= {value - 12 for value in offered if 12 < value < 24} | {value + 12 for value in offered if value < 12}
    offered |= {value - 1900 for value in offered if 1900 < value < 2000 and value % 10 == 0}
    return sum(offered.isdisjoint(readings) for readings in own.figures if any(readings))
