"""Short real texts: the senses of WordNet 3.0 and of the GNU dictionary, GCIDE."""

import gzip
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

WORDNET = Path("/usr/share/wordnet")
GCIDE = Path("/usr/share/dictd/gcide.dict.dz")

MIN_WORDS = 4
MAX_WORDS = 24

# WordNet numbers its lexicographer files from 0 to 44; the other kinds of text follow them.
WORDNET_EXAMPLE = 45
GCIDE_SENSE = 46
GCIDE_QUOTATION = 47


class Text(NamedTuple):
    """A text, labelled with its WordNet lexicographer file or else its source."""

    text: str
    label: int


def synsets(part: str) -> Iterator[tuple[list[str], str]]:
    """Yield the fields and the gloss of each WordNet synset of a part of speech; see wndb(5)."""
    for line in (WORDNET / f"data.{part}").read_text(encoding="latin-1").splitlines():
        if not line.startswith(" "):
            head, _, gloss = line.partition(" | ")
            yield head.split(), gloss


def _wordnet() -> Iterator[Text]:
    for part in ("noun", "verb", "adj", "adv"):
        for fields, gloss in synsets(part):
            word = re.sub(r"\(.*", "", fields[4]).replace("_", " ")
            definition = gloss.partition('"')[0].rstrip("; ")
            yield Text(f"{word}: {definition}", int(fields[1]))
            for example in re.findall(r'"([^"]+)"', gloss):
                yield Text(example, WORDNET_EXAMPLE)


def _gcide() -> Iterator[Text]:
    word = ""
    for paragraph in gzip.decompress(GCIDE.read_bytes()).decode("latin-1").split("\n\n"):
        if entry := re.match(r"(\S[^\\\n]*) \\", paragraph):
            word = entry[1]
        elif paragraph.startswith(" " * 9) and "--" in paragraph:
            yield Text(paragraph.partition("--")[0], GCIDE_QUOTATION)
            continue
        elif not re.match(r" +\d+\. ", paragraph):
            continue
        if "[WordNet" in paragraph:
            continue
        # Etymologies and sources stand in brackets, which may nest; pronunciations in backslashes.
        body = re.sub(r"\[(?:[^][]|\[[^][]*\])*\]|\\[^\\]*\\", "", paragraph)
        if entry:
            body = body.partition("\n")[2]
        body = re.sub(r"^\s*\d+\.|--\s?[A-Z].*|[{}]", "", " ".join(body.split())).strip()
        if re.match(r"(\([^)]*\) )*[A-Z]", body) and not re.search(r"^(See|Same as) |[][]", body):
            yield Text(f"{word}: {body}", GCIDE_SENSE)


@cache
def corpus() -> list[Text]:
    """Return the distinct texts, cut to MAX_WORDS, in a fixed random order."""
    labels: dict[str, int] = {}
    for text, label in (*_wordnet(), *_gcide()):
        words = text.split()
        if len(words) >= MIN_WORDS:
            labels.setdefault(" ".join(words[:MAX_WORDS]), label)
    texts = [Text(*item) for item in labels.items()]
    return [texts[i] for i in np.random.RandomState(0).permutation(len(texts))]
