"""What the words around a formula say of it, in English and French."""

from __future__ import annotations

import re


def _compiled(words: str) -> re.Pattern[str]:
    choices = "|".join(words.split()).replace("_", r"\s+")
    return re.compile(rf"\b(?:{choices})\b", re.IGNORECASE)


# In the sentence that leads to a formula.
_OF_SENTENCE = {
    "supposes": "if when whenever unless at case cases si lorsque lorsqu quand cas",
    "defines": r"""let defin\w* redefin\w* denot\w* call\w* consider suppos\w* assum\w* take taking choose instead
        new another other alternative\w* similarly likewise conversely whereas while alors_que tandis_que
        variant modif\w* replac\w* add\w* soit soient pos(?:e|ons|ant) not(?:e|ons|ant) défini\w* appel\w*
        considér\w* considère pren\w* chois\w* désormais nouve\w* autre même ajout\w* plutôt
        regulari\w* régularis\w* penali\w* pénalis\w*""",
    "lets": r"let(?!.s|_us) (?:re)?define soit soient posons (?:re)?définissons",
    "concludes": r"""so thus hence therefore then gives? giving get gets obtain\w* yields? yielding becomes?
        simplif\w* reduces? rewrit\w* written find follows expand\w* substitut\w* equivalent\w* rearrang\w*
        finally dividing multiplying plugging donc ainsi alors(?!_que) d.où obtient obtenons devient donne trouve
        réécri\w* s.écrit déduit remplaçant développ\w* encore vaut finalement""",
    "solves": r"""solv\w* conditions? constraints? satisf\w* such_that subject_to s\.t vanish\w* zero stationar\w*
        boundary requir\w* want hypothes\w* whether résou\w* résol\w* contraintes? tel(?:le)?s?_que annul\w* zéro
        nul(?:le)? frontière stationnaire vérifi(?:e|ant) hypothèse""",
    "optimum": r"""(?:gradient|derivatives?|score|this|it)\b.{0,40}\bto_(?:zero|0) vanish\w* annul\w*
        maximi[sz]ing minimi[sz]ing maximisant minimisant""",
    "drops constants": r"""const\w* cste? up_to absor[bp]\w* ignor\w* drop\w* omit\w* discard\w* près néglig\w*
        depend\w* dépend\w*""",
    "denies": r"""wrong\w* false incorrect\w* mistake\w* erroneous\w* tempt\w*
        might_(?:think|expect|guess) cannot_(?:write|say|conclude) not_(?:true|hold|the_case) n.t_hold
        faux fausse erreur_(?:classique|fréquente|courante) contradiction absurd\w*""",
    "approximates": r"""approxim\w+ approch\w+ asymptoti\w+ roughly environ (?:first|second|leading)[-\s]order
        (?:premier|second)_ordre truncat\w+ tronqu\w+ round(?:ed|ing)_(?:up|down) arrondi\w*_à
        remainder reste violat\w+""",
    "matrices": "matri(?:x|ces?) blocks?",
    "other objects": r"""for_complex complex_numbers? nombres?_complexes? in_a_group for_sets boolean booléen\w* modulo
        mod_2 xor (?:or|and)_gate binary_(?:expansion|notation|numbers?) permutations (?:element|entry)-?wise
        hadamard broadcast\w*""",
    "always": r"for_(?:all|every|any|each) identity always pour_tou\w+ identité toujours",
}
# Anywhere in the prose so far, or in the section so far.
_OF_DOCUMENT = {
    "sigmoid": r"sigmo\w+ logisti\w+",
    "bits": "bits?",
    "base 2": r"base[-\s]2 base_(?:two|deux) binary_logarithms?",
    "base 10": r"base[-\s]10 base_(?:ten|dix) decibels? décimal",
    "symmetric": r"sym+[eé]tri\w+ covariances? precision hessi\w+ definite définie_positive projection",
    "broadcasts": r"broadcast\w*",
}
_OF_SECTION = {
    "independent": r"ind[eé]p[ea]nd\w+ i\.?i\.?d random_sample échantillon",
    "binary": r"bernoulli coins? binary binaire indicat\w+ dummy 0_or_1 0_ou_1",
    "quiz": r"""true_or_false vrai_ou_faux which_of_the_following qcm multiple[-\s]choice laquelle_des lesquelles
        parmi_les_\w+_suivant\w+""",
    "identical": r"i\.?i\.?d identically identiquement même_loi same_distribution random_sample échantillon",
}
_SENTENCE, _DOCUMENT, SECTION = (
    {name: _compiled(words) for name, words in table.items()}
    for table in (_OF_SENTENCE, _OF_DOCUMENT, _OF_SECTION)
)

_TOPICS = _DOCUMENT | SECTION
_DENIABLE = ("independent", "identical", "symmetric")
_NEGATION = re.compile(r"(?:\b(?:not|non|no|without|pas|sans)|n.t)[\s-]+(?:\w+\s+){0,2}$", re.IGNORECASE)
_UNIT = re.compile(r"(?:[ ~]|\\[, ])*(?:[(%‰€£°]|\\(?:%|euro|\$)|(?!(?:and|so|which|et|donc)\b)[^\W\d_])")

# It explains the formula before it.
EXPLAINS = re.compile(
    r"[\s,;:.(]*(?:\\noindent\s*)?(?:[Ww]here|with|[Hh]ere|in which|avec|[Oo]ù|o\\`\{?u\}?|en notant|en posant)(?!\w)"
)
# It restricts the formula before it.
RESTRICTS = re.compile(
    r"[\s,(]*(?:if|when|for|provided|on|si|pour|lorsque|quand|sur)\b(?! (?:all|every|any|tou))"
)
_DENIED = re.compile(
    r"[\s,(]*(?:which |ce qui |but this |this )?"
    r"(?:(?:is|est|would be) (?:\w+ )?(?:false|wrong|incorrect|absurd|impossible|fau[xs])"
    r"|(?:is not|isn.t|n.est pas) (?:\w+ )?(?:true|correct|valid|vrai)"
    r"|(?:does not|doesn.t|need not) hold|fails|a contradiction|\?)"
)
_ALWAYS = re.compile(r"[\s,(]*(?:holds )?(?:for (?:all|every|any)|pour tou\w+)\b")
_SENTENCE_END = re.compile(r"(?<!\b\w\.\w)[.!?]\s|\n\s*(?:[-*•]|\d+\.|\\item)\s")
_SHAPE = r"(?:(?P<matrix>matri(?:x|ces?))|vect(?:o|eu)rs?)"
_SHAPE_BEFORE = re.compile(rf"{_SHAPE}\W{{0,3}}$", re.IGNORECASE)
_SHAPE_AFTER = re.compile(
    rf"\s*(?:is|be|est|as|denotes?)?\s(?:an?|the|une?|l[ae]) (?:[\w-]+ ){{0,2}}{_SHAPE}\b"
)


def last_sentence(prose: str) -> tuple[str, bool]:
    """With whether it begins in this prose."""
    *ended, rest = _SENTENCE_END.split(prose.rstrip())
    return rest, bool(ended)


def of_sentence(sentence: str) -> set[str]:
    return {name for name, pattern in _SENTENCE.items() if pattern.search(sentence)}


def of_remark(words: str) -> set[str]:
    return of_sentence(words) & {"drops constants", "approximates", "other objects", "matrices"}


def of_rest(after: str) -> set[str]:
    """Of the words from a formula to the end of its sentence."""
    openings = {"restricted": RESTRICTS, "denies": _DENIED, "always": _ALWAYS, "has unit": _UNIT}
    rest = _SENTENCE_END.split(after.partition("\n\n")[0] + " ")[0]
    return {name for name, pattern in openings.items() if pattern.match(after)} | of_remark(rest)


def with_topics(said: set[str], prose: str) -> set[str]:
    """ "They are not independent" takes back what was said."""
    said = set(said)
    for name, pattern in _TOPICS.items():
        for found in pattern.finditer(prose):
            is_denied = name in _DENIABLE and _NEGATION.search(
                prose, max(found.start() - 30, 0), found.start()
            )
            (said.discard if is_denied else said.add)(name)
    return said


def shape(before: str, after: str) -> str:
    """ "matrix" or "vector", if the prose calls a formula so."""
    found = _SHAPE_BEFORE.search(before[-20:]) or _SHAPE_AFTER.match(after)
    return "" if not found else "matrix" if found["matrix"] else "vector"
