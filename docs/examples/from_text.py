"""From raw texts to a ranked answer: dishes like the query, whatever their cuisine, but sweet.

pip install huggingface-hub onnxruntime pgvector psycopg tokenizers
"""

import csv
from pathlib import Path
from typing import Any

import numpy as np
import psycopg
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from pgvector.psycopg import register_vector
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
DISHES = Path(__file__).parents[1] / "demo" / "dishes.csv"
QUERY = "Italian pasta baked with cream and cheese"
MORE = ["a sweet dessert", "cake or ice cream after dinner"]
LESS = ["a savoury main course", "a salad or a sauce", "a drink"]

SEARCH = """
SELECT name, course FROM menu
ORDER BY structured_match(%(query)b, embedding,
                          controls => (SELECT control_basis(embedding, cuisine_id) FROM menu),
                          target => vector_direction(%(more)b, %(less)b), beta => 1) DESC
LIMIT 5
"""

tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
tokenizer.no_padding()
model = InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"))


def embed(text: str) -> Any:
    """Return the mean of the tokens' vectors, at unit length. Any other model can stand here."""
    ids = np.array([tokenizer.encode(text).ids])
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
    mean = model.run(None, inputs)[0][0].mean(axis=0)
    return mean / np.linalg.norm(mean)


def main() -> None:
    with psycopg.connect() as db:
        register_vector(db)
        db.execute("CREATE TABLE menu (name text, cuisine_id int, course text, embedding vector)")
        with db.cursor().copy("COPY menu FROM STDIN") as copy:
            for dish in csv.DictReader(DISHES.read_text().splitlines()):
                embedding = embed(dish["description"])
                copy.write_row([dish["name"], dish["cuisine_id"], dish["course"], embedding])
        arguments = {
            "query": embed(QUERY),
            "more": [embed(text) for text in MORE],
            "less": [embed(text) for text in LESS],
        }
        for row in db.execute(SEARCH, arguments):
            print(*row, sep="|")


if __name__ == "__main__":
    main()
