"""Benchmarks of structmatch beside pgvector; see docs/benchmarks.md."""
