"""Classes of English words, in lower case."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


MONTHS = word_set("january february march april may june july august september october november december")
FORMS_OF_BE = word_set("be am is are was were been being")
SUBJECTS = word_set("i you he she it we they there")
FUNCTION_WORDS = (FORMS_OF_BE | SUBJECTS) | word_set(
    """
    a an the this that these those my your his her its our their me him us them yourself
    any some all each every one anyone anything anybody other such own
    and or but nor so if when while because than as then who what which where why how
    of to for with from at by in on into onto about over under after before between through near
    up down out off via vs per until since during within across around against without
    do does did have has had will would shall should can could may might must
    no not never ever even really very too more most much quite just only always yet still also
    here now today again longer
    """
)


def is_function_word(word: str) -> bool:
    """Also with a clitic, as in "it's"."""
    plain = word.lower().replace("’", "'")
    return plain.endswith("n't") or plain.partition("'")[0] in FUNCTION_WORDS
