"""Does the method improve matches? See docs/evaluation.md."""
