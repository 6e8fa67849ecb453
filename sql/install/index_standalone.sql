
-- pgvector has no such function.
ALTER OPERATOR FAMILY vector_structmatch_ops USING structmatch
	ADD FUNCTION 7 (vector, vector) cosine_similarity(vector, vector);
