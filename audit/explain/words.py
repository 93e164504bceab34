"""Texts as words, in any script. Where a script has no spaces, each character counts as a word."""

from pathlib import Path

import polars as pl

LONGEST_TEXT = 2_000  # characters in which words are sought
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
_BREAK = "|"
_LONGEST_WORD = 40
_LONGEST_PHRASE = 12  # characters, in a script without spaces

# Words that say nothing, where they are too rare to be known by their frequency.
_FILLERS = Path(__file__).with_name("fillers.txt").read_text(encoding="utf-8").split()


def spaced(texts: pl.Series) -> pl.Series:
    """The texts in lower case, with one space around each word, and a bar in place of punctuation."""
    text = texts.str.slice(0, LONGEST_TEXT).str.normalize("NFC").str.to_lowercase()
    text = " " + text.str.replace_all("\N{RIGHT SINGLE QUOTATION MARK}", "'", literal=True) + " "
    text = text.str.replace_all(r"[^\w \t'-]+", f" {_BREAK} ")
    text = text.str.replace_all(rf"{_UNSPACED}\p{{M}}*", " $0 ")
    return text.str.replace_all(r"'*[ \t_-][ \t_'-]*", " ")


def terms_in(spaced_texts: pl.Series) -> pl.DataFrame:
    """The `row` and the `term` of each word and each pair of words that say something, in the order of the texts."""
    word = pl.col("word")
    words = (
        pl.DataFrame({"word": spaced_texts.str.split(" ")}).with_row_index("row").explode("word", empty_as_null=False)
    )
    is_usable = word.str.len_chars().is_between(1, _LONGEST_WORD) & ~word.is_in([*_FILLERS, _BREAK])
    is_usable &= ~word.str.contains("^[0-9]{1,2}$")  # most are pieces of a date or a decimal
    words = words.with_columns(pl.when(is_usable).then(word))  # which parts the words on either side
    is_whole = word.str.contains(r"^[\p{Han}]") | (word.str.len_chars() > 1) & ~word.str.contains(f"^{_UNSPACED}")
    alone = words.select("row", term=pl.when(is_whole).then(word)).with_row_index("place")
    pairs = words.select("row", term=word + " " + word.shift(-1)).with_row_index("place")
    return pl.concat([alone, pairs]).drop_nulls().sort("place", maintain_order=True).drop("place")


def whole_phrase(term: str, spaced_texts: pl.Series) -> str:
    """Lengthens a term of a script without spaces by the characters that stand beside it in all these texts."""
    if term.isascii():
        return term
    character = rf"{_UNSPACED}\p{{M}}*"
    for before, after in (("", f" {character}"), (f"{character} ", "")):
        while term.count(" ") + 1 < _LONGEST_PHRASE:
            found = spaced_texts.str.extract(f" ({before}{pl.escape_regex(term)}{after}) ")
            if found.has_nulls() or found.n_unique() > 1:
                break
            term = found[0]
    return term


def as_written(term: str) -> str:
    """A term without the spaces that its script does not have."""
    if term.isascii():
        return term
    text = pl.Series([term]).str.replace_all(rf"({_UNSPACED}\p{{M}}*) ", "$1")
    return str(text.str.replace_all(rf" ({_UNSPACED})", "$1")[0])
