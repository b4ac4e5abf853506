"""The schema of a training recipe.

Field names are TOML keys. Their order determines the fingerprints of checkpoints and experiment models. A
field that was added after release 0.1.0 defaults to `UNSET`, which is false and is not encoded, so that the
fingerprints of older recipes do not change.
"""

import re
from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType, field

from treewright.config_schema import StrictSection
from treewright.errors import InputError
from treewright.model_format.manifest import ChunkerNetwork, PromptForm, Scorer

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ATTENTION_HEAD_WIDTH = 32  # in a small network
LANGUAGE_CODE_PATTERN = r"^\w[\w-]*$"

PositiveInt = Annotated[int, Meta(ge=1)]
NonNegativeInt = Annotated[int, Meta(ge=0)]
PositiveFloat = Annotated[float, Meta(gt=0, le=1e6)]
DropoutRate = Annotated[float, Meta(ge=0, lt=1)]
LanguageCode = Annotated[str, Meta(pattern=LANGUAGE_CODE_PATTERN)]

RULE_BASED_SCHEDULES = ("rules", "correct-rules")
HINT_RATES_PATTERN = re.compile(r"(100|\d\d?)%?(\+(100|\d\d?)%?)*")


class DataSource(StrictSection, kw_only=True):
    """Settings common to treebanks and raw text. `weight` is the expected number of passes per epoch."""

    name: str = ""
    lang: LanguageCode | None = None
    weight: PositiveFloat = 1.0
    licence: str = ""
    url: str = ""


class Treebank(DataSource, kw_only=True):
    """A `[[treebank]]` table: CoNLL-U files, with the columns to ignore and the labels to rename."""

    train: list[str] = field(default_factory=list)
    dev: list[str] = field(default_factory=list)
    ignore: list[Literal["tokens", "lemma", "upos", "xpos", "feats", "head", "deprel"]] = field(
        default_factory=list
    )
    rename: dict[Literal["upos", "xpos", "feats", "deprel"], dict[str, str]] = field(default_factory=dict)
    tag: str | UnsetType = UNSET
    own_conventions: bool | UnsetType = UNSET
    model_labelled: bool | UnsetType = UNSET
    test: list[str] | UnsetType = UNSET


class RawText(DataSource, kw_only=True):
    """A `[[raw]]` table: one sentence or paragraph per line. A teacher parses about `words` per file."""

    lang: LanguageCode
    files: list[str]
    words: PositiveInt | None = None


class LemmaList(StrictSection, kw_only=True):
    """A `[[lemmas]]` table: files with a tab-separated form, lemma and UPOS on each line."""

    name: str = ""
    lang: LanguageCode
    files: list[str]
    licence: str = ""
    url: str = ""


class SmallNetwork(StrictSection, kw_only=True):
    """Word-level layers trained from scratch. Only the subword embeddings of the encoder are kept."""

    layers: Annotated[int, Meta(ge=2)] = 5
    width: Annotated[int, Meta(ge=ATTENTION_HEAD_WIDTH, multiple_of=ATTENTION_HEAD_WIDTH)] = 192
    embedding_width: PositiveInt = 128


class NetworkSettings(StrictSection, kw_only=True):
    """The `[network]` table: architecture and pruning. A setting of None is derived from the encoder."""

    vocabulary_size: PositiveInt = 64_000
    feedforward_width: PositiveInt | None = None
    layers: Annotated[int, Meta(ge=2)] | None = None
    frozen_layers: NonNegativeInt = 0
    lower_layers: NonNegativeInt | None = None
    piece_layers: NonNegativeInt | None = None
    prompt_form: PromptForm = "extended"
    scorer: Scorer = "bilinear"
    small: SmallNetwork | None = None
    segmenter_width: PositiveInt = 128


class TrainingConfig(StrictSection, kw_only=True):
    """The hyperparameters common to all training tasks."""

    epochs: PositiveInt | None = None
    batch_size: PositiveInt = 1000
    learning_rate: PositiveFloat = 1e-3
    dropout: DropoutRate = 0.1
    evaluations: PositiveInt = 10
    optimizer: Literal["adamw", "muon", "sgd"] = "adamw"
    minutes: PositiveFloat | UnsetType = UNSET
    max_epochs: PositiveInt | UnsetType = UNSET


class ParserTrainingConfig(TrainingConfig, kw_only=True):
    """The `[parser]` table."""

    encoder_learning_rate: PositiveFloat | None = None
    hints: str = "mixed"
    grammar: list[str] = field(default_factory=list)
    lexicon: list[str] = field(default_factory=list)


class SegmenterTrainingConfig(TrainingConfig, kw_only=True):
    """The `[segmenter]` table. `parent` is a model whose segmenter provides the initial weights."""

    batch_size: PositiveInt = 2000
    learning_rate: PositiveFloat = 3e-3
    parent: str | None = field(default=None, name="from")


class SegmenterTeacherConfig(TrainingConfig, kw_only=True):
    """The `[segmenter_teacher]` table. `layers` counts the encoder layers that it uses."""

    batch_size: PositiveInt = 2000
    learning_rate: PositiveFloat = 6e-4
    encoder_learning_rate: PositiveFloat = 7e-5
    layers: PositiveInt = 12


class AuxiliaryTrainingConfig(TrainingConfig, kw_only=True):
    """Hyperparameters of a network over a frozen model. `sentences` is the maximum sample size per file."""

    learning_rate: PositiveFloat = 3e-3
    evaluations: PositiveInt = 4
    batch_unit: Literal["words", "sentences"] = "words"
    sentences: PositiveInt | None = None


class ChunkerTrainingConfig(AuxiliaryTrainingConfig, kw_only=True):
    """The `[chunker]` table."""

    sentences: PositiveInt | None = 2000
    network: ChunkerNetwork = "encoder"
    auxiliary_upos: bool = False


class GraphTrainingConfig(AuxiliaryTrainingConfig, kw_only=True):
    """The `[graph]` table."""

    order: Literal[1, 2] = 2
    deps: Literal["gold", "rules", "either"] = "either"
    profile: str | None = None
    train_encoder: bool | UnsetType = UNSET


class Recipe(StrictSection, kw_only=True):
    """The data, initial model and hyperparameters of one training run."""

    name: str = ""
    licence: str = ""
    encoder: str | None = None
    encoder_licence: str | UnsetType = UNSET
    parent: str | None = field(default=None, name="from")
    frozen: bool = False
    keep_languages: bool | UnsetType = UNSET
    teacher: str | None = None
    teachers: dict[LanguageCode, str] = field(default_factory=dict)
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    dev_sentences: PositiveInt | None = None
    weights: dict[LanguageCode, PositiveFloat] = field(default_factory=dict)
    network: NetworkSettings = field(default_factory=NetworkSettings)
    parser: ParserTrainingConfig = field(default_factory=ParserTrainingConfig)
    segmenter: SegmenterTrainingConfig = field(default_factory=SegmenterTrainingConfig)
    segmenter_teacher: SegmenterTeacherConfig | UnsetType = UNSET
    chunker: ChunkerTrainingConfig | None = None
    graph: GraphTrainingConfig | None = None
    treebanks: list[Treebank] = field(default_factory=list, name="treebank")
    raw: list[RawText] = field(default_factory=list)
    lemmas: list[LemmaList] | UnsetType = UNSET
    minutes: PositiveFloat | UnsetType = UNSET

    def list_data_files(self) -> list[str]:
        """Return the paths of all treebank files, raw text and lemma lists."""
        paths = [path for treebank in self.treebanks for path in treebank.train + treebank.dev]
        paths += [path for raw_text in self.raw for path in raw_text.files]
        return paths + [path for lemma_list in self.lemmas or [] for path in lemma_list.files]

    def list_training_treebanks(self) -> list[Treebank]:
        """Return the treebanks, except that a student omits those that have their own conventions."""
        is_student = self.list_distillation_sources() or any(
            treebank.model_labelled for treebank in self.treebanks
        )
        return [treebank for treebank in self.treebanks if not (is_student and treebank.own_conventions)]

    def list_distillation_sources(self) -> list[tuple[str, RawText]]:
        """Return a (teacher, raw text) pair for each raw text that has a teacher."""
        pairs = ((self.teachers.get(raw.lang, self.teacher), raw) for raw in self.raw)
        return [(teacher, raw) for teacher, raw in pairs if teacher]

    def list_input_models(self) -> list[str]:
        """Return the distinct models that the run reads: the parent, the segmenter's parent and teachers."""
        teachers = [teacher for teacher, _ in self.list_distillation_sources()]
        return list(dict.fromkeys(filter(None, [self.parent, self.segmenter.parent, *teachers])))


def validate_hint_schedule(name: str) -> None:
    """Raise `InputError` if `name` is not a hint schedule."""
    if name not in ("mixed", "none", *RULE_BASED_SCHEDULES) and not HINT_RATES_PATTERN.fullmatch(name):
        raise InputError(
            f"hints is {name!r}; it must be mixed, none, a rate such as 20%, 0+40, rules or correct-rules"
        )
