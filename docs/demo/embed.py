"""Rewrite embeddings.csv after a description changes: python -m docs.demo.embed"""

import base64
import csv
import hashlib
from pathlib import Path

import numpy as np

from bench.embedding import MINILM, encode

HERE = Path(__file__).parent


def main() -> None:
    """Store each embedding as one byte per dimension, under the MD5 of its text."""
    texts = [
        row["description"]
        for name in ("dishes", "exemplars", "queries")
        for row in csv.DictReader((HERE / f"{name}.csv").read_text().splitlines())
    ]
    with (HERE / "embeddings.csv").open("w") as output:
        print("md5,bytes", file=output)
        for text, vector in zip(texts, encode(MINILM, texts), strict=True):
            # The scale is not kept: load.sql restores unit length.
            levels = np.rint(127 * vector / np.abs(vector).max()) + 128
            packed = base64.b64encode(levels.astype(np.uint8).tobytes()).decode()
            print(hashlib.md5(text.encode()).hexdigest(), packed, sep=",", file=output)


if __name__ == "__main__":
    main()
