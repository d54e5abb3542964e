"""What the name of a column, variable, folder or file says about its contents."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

#: Names by role, the most telling first, in lower case and run together.
_NAMES = {
    "label": "label y class target gnd classlabel classname labelname targetname species category "
    "identity person classid labelid categoryid personid pid gt groundtruth truelabel diagnosis "
    "outcome variety klasse classe clase etiqueta 标签 类别 ラベル класс",
    "id": "filename file filepath path imagename imagepath imageid image img photo picture fname "
    "id uuid name sampleid itemid sample item key index idx rowid row rowname no nr "
    "barcode accession specimen",
    "group": "group groupid subject subjectid subj participant participantid patient patientid "
    "session sessionid segment",
    "camera": "camera cameraid cam camid",
    "split": "istest istrain isquery split partition subset set usage",
    "time": "date time datetime timestamp datum",
    "serial": "serial ticket code no nr num ref reference record account invoice case phone zip",
    "amount": "count total amount price cost salary income revenue sale value balance population "
    "area volume size length width height weight mass distance duration time age step view read "
    "byte pixel intensity energy frequency score usd eur gbp mm cm km kg g mg ms hz",
    "sex": "sex gender",
    "pairs": "pair indexpair",
    "triplets": "triplet triple",
    "same": "same issame match ismatch similar genuine",
    "fold": "fold kfold cvfold",
    "offsets": "offset",
    "class names": "classname labelname targetname class category",
    "items": "x feature fea feat embedding emb vector data cov covariance covmat",
    "text": "text sentence question query utterance message review comment description title "
    "body content abstract passage document paragraph caption headline tweet prompt phrase summary "
    "satz frage texte texto frase 文本 句子 テキスト текст",
    "pictures": "image img picture photo face thumbnail",
    "signals": "signal window epoch frame trial eeg emg sequence",
    "skeletons": "joint skeleton pose",
}
_RANKS = {role: {n: i for i, n in enumerate(names.split())} for role, names in _NAMES.items()}
_TRAIN = {"train", "training", "tr", "trn"}
_TEST = {"test", "testing", "te", "tst"}
#: Whether each word for a part of a split means test items. Metricscope draws its own
#: validation items from the training part.
PARTS = {
    **dict.fromkeys(["train", "training", "val", "valid", "validation", "dev"], False),
    **dict.fromkeys(["test", "testing", "query", "probe", "gallery"], True),
    # The folders of Market-1501 and of VeRi-776.
    **dict.fromkeys(["bounding_box_train", "image_train"], False),
    **dict.fromkeys(["bounding_box_test", "image_test", "image_query"], True),
}
#: The parts that hold queries. The other test items are then the gallery.
QUERY_PARTS = ("query", "probe", "image_query")


def tidy(text: str) -> str:
    """Text without outer spaces, and with accents composed, as macOS leaves them apart."""
    return unicodedata.normalize("NFC", text).strip()


def words(name: str) -> list[str]:
    """The lower-case words of snake_case, camelCase or a phrase."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"[^\W_]+", parted.casefold())


@lru_cache(maxsize=2**16)  # Each column of a wide table is looked up many times.
def _ranks(name: str) -> dict[str, int]:
    """The roles that a name suits, as it stands or in the singular, with its rank in each."""
    plain = re.sub(r" (no|nr|num|number|code)$", "id", " ".join(words(name))).replace(" ", "")
    forms = re.sub("sses$", "ss", plain), re.sub("ies$", "y", plain), plain.removesuffix("s"), plain
    return {role: ranks[f] for role, ranks in _RANKS.items() for f in forms if f in ranks}


def rank(name: str, role: str) -> int | None:
    """How well `name` suits `role`: 0 is best, and None is not at all."""
    return _ranks(name).get(role)


def suits(name: str, *roles: str) -> bool:
    """Whether `name` is a usual one for any of `roles`."""
    return not _ranks(name).keys().isdisjoint(roles)


def named(names: Iterable[str], role: str) -> list[str]:
    """Those of `names` that suit `role`, the best first."""
    return sorted((n for n in names if suits(n, role)), key=lambda n: rank(n, role) or 0)


def split_part(name: str) -> tuple[bool | None, str]:
    """Whether a name such as X_test or ytrain marks the test part, and the name without that."""
    parts = words(re.sub(r"(?i)^([xy])(train|test|tr|te)$", r"\1_\2", name))
    rest = "_".join(word for word in parts if word not in _TRAIN | _TEST)
    is_train, is_test = bool(_TRAIN.intersection(parts)), bool(_TEST.intersection(parts))
    return (None if is_train == is_test else is_test), rest
