"""What the server knows of English words."""

from importlib.resources import files

COMMON_WORDS = frozenset(files(__package__).joinpath("common_words.txt").read_text("utf-8").split())
"""Everyday words of 3 to 13 letters. Each is one token to cl100k_base, o200k_base and Claude 2."""

ALSO_NAMES = frozenset(
    "amazon apple april art august bill bob carol chase china chuck cliff dawn dean don drew earl "
    "faith frank gene go grace grant guy hope iris ivy jack joy lily march mark max may miles nice "
    "nick pat penny polish ray rich rob robin rose ruby rust sandy slack sue summer swift turkey "
    "victor violet will".split()
)
"""Words that are often a person, a place, a month or a product when they have a capital."""
