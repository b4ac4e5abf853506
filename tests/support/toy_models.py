"""A small synthetic treebank, small random encoders and a recipe, so that training needs no download."""

import string
from random import Random

import torch
import transformers
from support.helpers import build_conllu
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

NOUNS = ["dog", "cat", "bird", "farmer", "teacher", "boat", "garden", "window"]
VERBS = ["watch", "paint", "follow", "visit", "clean"]
TOY_HYPERPARAMETERS = """
[parser]
epochs = 25
batch_size = 300
encoder_learning_rate = 3e-3
learning_rate = 3e-3
evaluations = 5
[segmenter]
epochs = 25
batch_size = 300
evaluations = 2
"""


def build_toy_treebank(sentence_count, *, seed=0, object_label="obj"):
    """Return CoNLL-U for sentences like "The dogs watched the cat", half of them with a contraction."""
    random = Random(seed)
    text = ""
    for index in range(sentence_count):
        subject_noun, object_noun, oblique_noun = random.sample(NOUNS, 3)
        verb = random.choice(VERBS)
        rows = [
            "1 The the DET DT Definite=Def 2 det",
            f"2 {subject_noun}s {subject_noun} NOUN NNS Number=Plur 3 nsubj",
            f"3 {verb}ed {verb} VERB VBD Tense=Past 0 root",
            "4 the the DET DT Definite=Def 5 det",
            f"5 {object_noun} {object_noun} NOUN NN Number=Sing 3 {object_label}",
        ]
        if random.random() < 0.5:
            rows += ["6-7 inna", "6 in in ADP IN _ 8 case", "7 a a DET DT Definite=Ind 8 det"]
            rows += [f"8 {oblique_noun} {oblique_noun} NOUN NN Number=Sing 3 obl"]
        rows[-1] += " _ SpaceAfter=No"
        punctuation_id = int(rows[-1][0]) + 1
        text += build_conllu(f"# sent_id = {seed}-{index}", *rows, f"{punctuation_id} . . PUNCT . _ 3 punct")
    return text


def write_toy_recipe(directory, treebank_text, header, footer=""):
    """Write toy.conllu and recipe.toml, and return the recipe's path. `footer` continues [[treebank]]."""
    (directory / "toy.conllu").write_text(treebank_text, encoding="utf-8")
    recipe_path = directory / "recipe.toml"
    recipe_path.write_text(f'{header}\n{TOY_HYPERPARAMETERS}\n[[treebank]]\ntrain = ["toy.conllu"]\n{footer}')
    return recipe_path


def save_toy_encoder(directory, family="bert"):
    """Save a random encoder of model type `family`, with that family's type of tokenizer."""
    tokenizer = _build_toy_tokenizer(family)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(directory)
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
    sizes |= {"hidden_dim": 64} if family == "distilbert" else {"intermediate_size": 64, "embedding_size": 32}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=tokenizer.get_vocab_size(), pad_token_id=1, max_position_embeddings=66, **sizes
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(directory)
    return directory


def _build_toy_tokenizer(family):
    texts = [build_toy_treebank(50), " ".join(string.ascii_letters + string.punctuation)]
    if family in ("roberta", "xlm-roberta"):
        start_token, end_token, unknown_token = "<s>", "</s>", "<unk>"
    else:
        start_token, end_token, unknown_token = "[CLS]", "[SEP]", "[UNK]"
    special_tokens = [start_token, "<pad>", end_token, unknown_token]
    trainer_options = {"special_tokens": special_tokens, "show_progress": False}
    if family == "roberta":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.train_from_iterator(texts, trainers.BpeTrainer(**trainer_options))
    elif family == "xlm-roberta":
        tokenizer = Tokenizer(models.Unigram())
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
        )
        tokenizer.train_from_iterator(
            texts, trainers.UnigramTrainer(unk_token=unknown_token, **trainer_options)
        )
    else:
        subwords = [*special_tokens, *string.ascii_letters, *string.punctuation, *NOUNS, *VERBS, "the", "The"]
        subwords += ["##ed", *(f"##{letter}" for letter in string.ascii_letters)]
        tokenizer = Tokenizer(models.WordPiece({subword: index for index, subword in enumerate(subwords)}))
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing((end_token, 2), (start_token, 0))
    return tokenizer
