"""Latin letters in Cyrillic text. In the inputs, a letter in brackets is Latin."""

import re

import pytest

from treewright.runtime.features.homoglyphs import replace_latin_homoglyphs


@pytest.mark.parametrize(
    ("text", "lang", "expected"),
    [
        ("Бацьк[i] [i] дзец[i]", "be", "Бацькі і дзеці"),
        ("[I] [i]х сям'[i]", "be", "І іх сям'і"),
        ("— [C]разу чай [c] « м[o]л[o]ком »", "ru", "— Сразу чай с « молоком »"),
        ("— [O] нас [c] 5 утра", "ru", "— О нас с 5 утра"),
        ("[IT]-комп[a]ния", "ru", "IT-компания"),
    ],
)
def test_replace_latin_homoglyphs_converts_cyrillic_words(text, lang, expected):
    assert replace_latin_homoglyphs(re.sub(r"[][]", "", text).split(), lang) == expected.split()


@pytest.mark.parametrize(
    "text",
    [
        "витамин C полезен",
        "Пётр I правил",
        "элемент i массива",
        "если c = 3 , то",
        "слово cop и Microsoftом и PCшник",
        "песня Jack o Lantern",
        "i saw a c\u043ep",
    ],
)
def test_replace_latin_homoglyphs_keeps_latin_words(text):
    assert replace_latin_homoglyphs(text.split(), "ru") == text.split()
