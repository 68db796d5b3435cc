"""What the words before a formula say of it, in English and French. They only ever decide between two readings."""

from __future__ import annotations

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split()).replace('_', ' ')})\b", re.IGNORECASE)


# It explains the formula before it.
EXPLAINS = re.compile(
    r"[\s,;:(]*(?:\\noindent\s*)?(?:[Ww]here|with|[Hh]ere|in which|avec|où|o\\`\{?u\}?|en notant|en posant)(?!\w)"
)
# It restricts the formula before it.
RESTRICTS = re.compile(r"[\s,(]*(?:if|when|for|provided|si|pour|lorsque|quand)\s*", re.IGNORECASE)
# It is supposed for one sentence.
SUPPOSES = _any_of("if when whenever unless at si lorsque lorsqu quand")
DEFINES = _any_of(
    r"""let defin\w* redefin\w* denot\w* call\w* consider suppos\w* assum\w* take taking choose use using
    instead now new average\w* add\w* soit soient pos(?:e|ons|ant) not(?:e|ons|ant) défini\w* appel\w*
    considér\w* considère pren\w* chois\w* désormais maintenant nouve\w* moyenne ajout\w* plutôt regulari\w*
    régularis\w* penali\w* pénalis\w*"""
)
CONCLUDES = _any_of(
    r"""so thus hence therefore then gives? giving get gets obtain\w* yields? becomes? simplif\w* reduces?
    rewrit\w* written find follows expand\w* substitut\w* equivalently donc ainsi alors d.où obtient
    obtenons devient donne trouve réécri\w* s.écrit déduit remplaçant développ\w* encore vaut"""
)
# It is an equation to be solved, or a condition.
SOLVES = _any_of(
    r"""solv\w* equations? conditions? constraints? satisf\w* such_that subject_to vanish\w* zero stationar\w*
    boundary requir\w* résou\w* résol\w* équations? contraintes? tel(?:le)?s?_que annul\w* zéro nul(?:le)?
    frontière stationnaire vérifi(?:e|ant)"""
)
DROPS_CONSTANTS = _any_of(
    r"const\w* cste? up_to ignor\w* drop\w* omit\w* discard\w* près néglig\w* independent_of depend\w* dépend\w*"
)
CITES = re.compile(r"\\(?:eq|c|auto)?ref\b|\{eq\}|@eq-|\(\d+(?:\.\d+)?\)")
FINDS_OPTIMUM = _any_of(r"zero vanish\w* solving maximi[sz]\w* minimi[sz]\w* annul\w* zéro résolvant")
