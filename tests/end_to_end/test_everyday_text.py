"""Sentence and token boundaries in everyday text, with each bundled model. "|" marks a sentence end."""

import textwrap

import pytest
from support.interface_clients import load_cached_pipeline
from support.parse_results import PROSE

ABBREVIATIONS = [
    "They camped below Mt. Rainier with Sgt. Alvarez.",
    "The Rev. Okoye lives on Elm Blvd. near the school.",
    "Send the form to the Univ. of Leeds by Feb. 12.",
    "Smith Bros. Ltd. v. Jones was decided last year.",
    "See Fig. 4 and Vol. 2 for the details.",
    "O Eng. Costa falou com a Dra. Marta ontem.",
    "A Sra. Lopes mora na Av. Paulista desde maio.",
    "Мы встретились у театра им. Вахтангова после обеда.",
    "Он живёт на ул. Мира в пос. Южный с детства.",
    "Доклад сделал акад. Орлов из г. Томска.",
    "Вона вчиться в університеті ім. Франка вже рік.",
    "Завод им. Лихачёва закрыли давно.",
    "Музей стоит на пл. Ленина у наб. Фонтанки.",
    "Лекцію прочитав проф. Мельник з м. Львова.",
    "Лекцыю прачытаў праф. Кавалёў з г. Гродна.",
    "Мы жывём на вул. Купалы каля ст. Усход.",
    "Срещнахме доц. Иванова на бул. Витоша вчера.",
    "The method of Q. He and M. Ortiz is faster.",
    "Книгата е от Хр. Смирненски и П. К. Яворов.",
]
TRUE_ENDS = [
    "They moved to the U.S. |The children stayed with an aunt.",
    "The office opens on Jan. 3. |We will call you then.",
    "He sold his shares in Acme Inc. |The price fell soon after.",
    "She joined Corvo Ltd. |Her salary doubled.",
    "We need plan B. |The first one failed.",
    "Did it rain? |No. |Maria watered the garden.",
    "I knocked twice… |Nothing happened.",
    "Она сказала: «Уже поздно.» |Потом она ушла.",
]
INTERRUPTIONS = [
    "— Куды ты ідзеш? — спытала маці.",
    "— Хто там?.. — прашаптаў дзед.",
    "— Стой! — крикнул сторож.",
    "— Де ти був? — запитала сестра.",
    "— Къде отиваш? — попита тя.",
    '"Where is it?" asked the driver.',
    "Thanks, Tom and Ann.",
    "It was... rather strange.",
    "Я думал… что ты уехал.",
]
LAYOUTS = [
    "Council Approves New Bridge\n|Work will start in the spring.",
    "Prefeitura fecha escola\n|Os alunos foram transferidos na segunda-feira.",
    "У місті відкрили музей\n|Перші відвідувачі прийшли вранці.",
    "1. Wash the car\n|2. Buy stamps\n|3. Feed the cat",
    "1) Купить хлеб\n|2) Позвонить маме\n|3) Забрать посылку",
    "Things to bring:\n|* warm socks\n|* a torch\n|* two maps",
    "• Безплатен паркинг\n|• Закуска в стаята\n|• Изглед към морето",
    "4.1. The tenant pays the rent.\n|4.2. The owner repairs the roof.",
    "Opening hours\n|The library is open on all weekdays and\nis closed on Sundays. |Members may bring\n"
    "a guest if they ask first.\n|- No food\n|- No phones",
]
COMMERCIAL_ERROR_PREFIXES = ("She joined Corvo", "We need plan B", "Council Approves")


@pytest.mark.parametrize("marked_text", ABBREVIATIONS + TRUE_ENDS + INTERRUPTIONS + LAYOUTS)
def test_segmentation_everyday_text_yields_expected_sentences(request, model, marked_text):
    if model == "commercial" and marked_text.startswith(COMMERCIAL_ERROR_PREFIXES):
        request.applymarker(
            pytest.mark.xfail(reason="this segmenter misclassifies one boundary", strict=True)
        )
    document = load_cached_pipeline(model)(marked_text.replace("|", ""))
    expected_texts = [" ".join(text.split()) for text in marked_text.split("|")]
    assert [sentence.text for sentence in document] == expected_texts


@pytest.mark.parametrize(
    ("text", "expected_forms"),
    [
        ("They camped below Mt. Rainier with Sgt. Alvarez.", "Mt. Sgt."),
        ("O Eng. Costa falou com a Dra. Marta ontem.", "Eng. Dra."),
        ("The build of 2019-07-21 needs version 2.10.4 or later.", "2019-07-21 2.10.4"),
        ("Цана вырасла на 4,5 працэнта.", "4,5"),
        ("Договор подписан 12.03.2021 в Казани.", "12.03.2021"),
        ("Дамову падпісалі 21.04.2018 у Мінску.", "21.04.2018"),
        ("5.2. Поставщик отвечает за качество.", "5.2."),
        ("We ported it from F# to C++ last year.", "F# C++"),
        ("Он пишет на C++ уже год.", "C++"),
        (r"Move /usr/local/etc/site.conf to D:\Backup\old.", r"/usr/local/etc/site.conf D:\Backup\old"),
        ("Contar-te-ei tudo depois.", "Contarei te"),
        ("Eles vendê-la-iam por menos.", "venderiam la"),
        ("O juiz dar-nos-á razão.", "dará nos"),
    ],
)
def test_tokenization_everyday_text_yields_expected_forms(model, text, expected_forms):
    (sentence,) = load_cached_pipeline(model)(text)
    assert [form for form in sentence.forms if form in expected_forms.split()] == expected_forms.split()


@pytest.mark.parametrize("width", [30, 50, 72])
def test_segmentation_wrapped_prose_below_heading_equals_unwrapped_prose(model, width):
    nlp = load_cached_pipeline(model)
    heading, *sentences = nlp(f"Local News\n{textwrap.fill(PROSE, width)}")
    assert heading.text == "Local News"
    assert [sentence.heads for sentence in sentences] == [sentence.heads for sentence in nlp(PROSE)]


@pytest.mark.parametrize("lang", [None, "en"])
@pytest.mark.parametrize("text", ["Leonardo da Vinci painted it .", "Lula da Silva won the vote ."])
def test_tokenization_english_text_keeps_portuguese_contraction(model, lang, text):
    (sentence,) = load_cached_pipeline(model).with_options(lang=lang)(text)
    assert sentence.forms == text.split()
