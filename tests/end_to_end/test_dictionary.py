"""The user's dictionary with a bundled model, through every interface."""

import pickle

import pytest
from support.helpers import build_sentence, invoke_cli, reconstruct_text, snapshot_document
from support.interface_clients import load_cached_pipeline
from support.server_process import start_server

import treewright
from treewright import InputError
from treewright.runtime.parsing.arc_decoder import ArcDecoder
from treewright.runtime.parsing.label_decoder import LabelDecoder

TERMS = "form,lemma,upos\nQX-70/b,QX-70,PROPN\nglorps,glorpus,NOUN\n"


@pytest.fixture
def write_file(tmp_path):
    def write(text, name="dictionary.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def load_with_dictionary(write_file):
    def load(text, lang="en"):
        return load_cached_pipeline("fast").with_options(dictionaries=(str(write_file(text)),), lang=lang)

    return load


@pytest.mark.parametrize(
    "form", ["WH-1000XM5", "A/B(2)", "F#m7", "Yahoo!", ".NET", "São Tomé", "(R)-limonene"]
)
@pytest.mark.parametrize("template", ["We like {} a lot.", "We like it ({}).", "Try {}/other now."])
def test_dictionary_form_is_one_token(load_with_dictionary, form, template):
    text = template.format(form)
    (sentence,) = load_with_dictionary(f"form\n{form}\n")(text)
    start, end = sentence.spans[sentence.forms.index(form)]
    assert text[start:end] == form
    assert reconstruct_text([sentence]).rstrip() == text


def test_dictionary_selects_longest_form(load_with_dictionary):
    (sentence,) = load_with_dictionary("form\nA/B\nA/B/C\nB/C/D\n")("We ran A/B/C/D tests.")
    assert "A/B/C" in sentence.forms


def test_dictionary_phrase_spans_line_break_but_not_paragraph_break(load_with_dictionary):
    nlp = load_with_dictionary("form\nred tape\n")
    assert "red tape" in nlp("We cut the red\ntape today.").sentences[0].forms
    assert len(nlp("It is red\n\ntape is not.").sentences) == 2


def test_dictionary_parts_of_longer_tokens_change_nothing(load_with_dictionary):
    text = "Send an e-mail about 3.5 or 1.25 of the 12-packs to x@mail.org."
    expected = load_cached_pipeline("fast").with_options(lang="en")(text)
    actual = load_with_dictionary("form\nmail\ne\n3\n1.2\n2-packs\n")(text)
    assert snapshot_document(actual) == snapshot_document(expected)


def test_dictionary_abbreviation_does_not_end_sentence_before_name(load_with_dictionary):
    (sentence,) = load_with_dictionary("form\nPlumb.\n")("We asked the Plumb. Okonkwo answered us.")
    assert "Plumb." in sentence.forms


def test_dictionary_abbreviation_can_end_sentence_before_function_word(load_with_dictionary):
    first, _ = load_with_dictionary("form\nPlumb.\n")("We waited for the Plumb. He never came to the house.")
    assert first.forms[-1] == "Plumb."


@pytest.mark.parametrize(("form", "expected_words"), [("pola", ["por", "a"]), ("Pola", ["Por", "a"])])
def test_dictionary_words_split_contraction(load_with_dictionary, form, expected_words):
    nlp = load_with_dictionary("form,words,lemma,upos\npola,por a,per el,ADP DET\n", "pt")
    (sentence,) = nlp(f"{form} rua vai um carro.")
    assert sentence.tokens[0].form == form
    assert sentence.forms[:2] == expected_words
    assert sentence.lemmas[:2] == ["per", "el"]
    assert sentence.upos[:2] == ["ADP", "DET"]


def test_dictionary_words_split_contraction_of_another_language(load_with_dictionary):
    (sentence,) = load_with_dictionary("form,words\nda,de a\n")("Leonardo da Vinci painted it.")
    assert sentence.forms[1:3] == ["de", "a"]


def test_dictionary_entry_with_tags_prevents_contraction(load_with_dictionary):
    assert (
        "do"
        in load_with_dictionary("form,upos\ndo,NOUN\n", "pt")("O carro do vizinho parou.").sentences[0].forms
    )


def test_dictionary_form_without_tags_keeps_contraction(load_with_dictionary):
    assert "de" in load_with_dictionary("form\ndo\n", "pt")("O carro do vizinho parou.").sentences[0].forms


def test_dictionary_single_entry_decides_cells_and_prompts_parser(load_with_dictionary, monkeypatch):
    decoder_inputs, decode = [], ArcDecoder.decode_heads
    monkeypatch.setattr(
        ArcDecoder, "decode_heads", lambda self, batch: decoder_inputs.extend(batch) or decode(self, batch)
    )
    (sentence,) = load_with_dictionary("form,lemma,upos,xpos,feats\nthe,Thé,VERB,ZZ,Mood=Jus\n")(
        "I saw the dog."
    )
    word = sentence.words[2]
    assert (word.lemma, word.upos, word.xpos, word.feats) == ("Thé", "VERB", "ZZ", "Mood=Jus")
    assert decoder_inputs[0].prompt.upos == ["_", "_", "VERB", "_", "_"]


def test_dictionary_listed_upos_is_the_only_candidate_of_tree_repair(load_with_dictionary, monkeypatch):
    candidates, decode = {}, LabelDecoder.decode

    def record_candidates(self, batches):
        (((encoded,), _),) = batches
        candidates.update(self._score_tags(encoded, [2, 4]))
        return decode(self, batches)

    monkeypatch.setattr(LabelDecoder, "decode", record_candidates)
    load_with_dictionary("form,upos\ndog,NOUN\n")("I saw the dog.")
    assert list(candidates[4]) == ["NOUN"]
    assert len(candidates[2]) > 1


def test_dictionary_upos_constrains_predicted_cells(load_with_dictionary):
    (sentence,) = load_with_dictionary("form,upos\nbooks,VERB\n")("I like old books.")
    assert sentence.xpos[3].startswith("VB")


def test_dictionary_several_entries_are_chosen_by_context(load_with_dictionary):
    nlp = load_with_dictionary("form,lemma,upos\nplays,play-n,NOUN\nplays,play-v,VERB\n")
    assert nlp("She plays the piano.").sentences[0].lemmas[1] == "play-v"
    assert nlp("He wrote two plays.").sentences[0].lemmas[3] == "play-n"


@pytest.mark.parametrize(
    "rows",
    [
        "wrong,NN,Number=Sing|Case=Gen\nright,NNS,Number=Plur|Case=Gen",
        "wrong,NN,\nright,NNS,",
        "wrong,NNP,\nright,NNS,",
    ],
)
def test_dictionary_entries_with_same_upos_are_chosen_by_other_tags(load_with_dictionary, rows):
    nlp = load_with_dictionary("form,lemma,xpos,feats\n" + "".join(f"dogs,{row}\n" for row in rows.split()))
    assert nlp("Two dogs are barking.").sentences[0].lemmas[1] == "right"


def test_dictionary_entries_with_same_tags_are_chosen_by_lemma_rule(load_with_dictionary):
    nlp = load_with_dictionary("form,lemma\ndogs,hound\ndogs,Dog\n")
    assert nlp("Two dogs are barking.").sentences[0].lemmas[1] == "Dog"


def test_dictionary_lowercase_entry_skips_name_but_applies_to_first_word(load_with_dictionary):
    (sentence,) = load_with_dictionary("form,upos\njohn,NOUN\n")("John met John Smith.")
    assert [sentence.upos[0], sentence.upos[2]] == ["NOUN", "PROPN"]


def test_dictionary_does_not_override_given_cells(load_with_dictionary):
    sentence = load_with_dictionary(TERMS).complete(
        build_sentence("1 glorps _ VERB", "2 glorps own", "3 glorps")
    )
    assert sentence.upos[::2] == ["VERB", "NOUN"]
    assert sentence.lemmas[0] != "glorpus"
    assert sentence.lemmas[1:] == ["own", "glorpus"]


def test_dictionary_cells_are_predicted_again_without_dictionary(load_with_dictionary):
    (sentence,) = load_with_dictionary(TERMS)("We like glorps.")
    assert load_cached_pipeline("fast").complete(sentence).lemmas[2] != "glorpus"


def test_dictionary_applies_after_pickling_in_worker_processes(load_with_dictionary):
    nlp = pickle.loads(pickle.dumps(load_with_dictionary(TERMS).with_options(threads=2)))
    lemmas = {
        tuple(document.sentences[0].lemmas) for document in nlp.pipe(["The QX-70/b likes glorps."] * 450)
    }
    assert lemmas == {("the", "QX-70", "like", "glorpus", ".")}


def test_parse_command_reads_repeated_dictionaries(write_file, capsys):
    paths = write_file(TERMS), write_file("form\tlemma\nlikes\tadore\n", "more.tsv")
    text_path = write_file("The QX-70/b likes glorps.", "text.txt")
    invoke_cli("parse", text_path, "--model=fast", "--lang=en", *(f"--dictionary={path}" for path in paths))
    lemmas = [line.split("\t")[2] for line in capsys.readouterr().out.splitlines() if "\t" in line]
    assert lemmas[1:4] == ["QX-70", "adore", "glorpus"]


def test_parse_command_refuses_to_overwrite_dictionary(write_file):
    path = write_file(TERMS)
    with pytest.raises(InputError, match=r"dictionary\.csv"):
        invoke_cli("parse", write_file("Hello.", "text.txt"), "--dictionary", path, "-o", path)


def test_shards_do_not_resume_without_their_dictionary(write_file, tmp_path):
    arguments = (
        "parse",
        write_file('{"text": "Hi."}\n', "a.jsonl"),
        "--model=fast",
        "--output-dir",
        tmp_path / "out",
    )
    invoke_cli(*arguments, "--dictionary", write_file(TERMS))
    with pytest.raises(InputError, match="dictionaries was"):
        invoke_cli(*arguments)


@pytest.mark.parametrize("lang", ["pt", "gl"])
def test_project_applies_dictionary_to_target(write_file, lang):
    path = write_file("form,lemma,upos,words\npola,,,por a\ncan,canis,ADJ,\nQX-70/b,,,\n")
    (sentence,) = treewright.project(
        ["O can QX-70/b corre pola rúa."],
        sources=[["The dog QX-70/b runs along the street."]],
        model="fast",
        lang=lang,
        dictionary=path,
    )
    assert sentence.forms[:6] == ["O", "can", "QX-70/b", "corre", "por", "a"]
    assert (sentence.lemmas[1], sentence.upos[1]) == ("canis", "ADJ")


def test_serve_applies_dictionary_to_requests(write_file):
    with start_server("--model", "fast", "--dictionary", write_file(TERMS)) as client:
        response = client.post("/parse", json={"text": "We like glorps.", "lang": "en"})
    assert '"glorpus"' in response.text
