
-- The index.

CREATE FUNCTION structmatch_handler(internal) RETURNS index_am_handler
AS 'MODULE_PATHNAME', 'sm_index_handler' LANGUAGE C STRICT;

CREATE ACCESS METHOD structmatch TYPE INDEX HANDLER structmatch_handler;

COMMENT ON ACCESS METHOD structmatch IS 'orders rows by structured match or vector distance';

-- The planner knows the functions that the index can order by from these numbers, not by name.
CREATE OPERATOR CLASS vector_structmatch_ops DEFAULT FOR TYPE vector USING structmatch AS
	FUNCTION 1 structured_match(vector, vector, vector[], vector, float8, float8),
	FUNCTION 2 structured_match_weighted(vector, vector, vector[], vector[], float8, float8[], float8),
	FUNCTION 3 cosine_distance(vector, vector),
	FUNCTION 4 l2_distance(vector, vector),
	FUNCTION 5 inner_product(vector, vector),
	FUNCTION 6 vector_negative_inner_product(vector, vector);

CREATE FUNCTION structmatch_index_info(
	index regclass,
	OUT rows bigint, OUT partitions integer, OUT balance float8, OUT size bigint, OUT format integer,
	OUT dimensions integer, OUT axes integer)
AS 'MODULE_PATHNAME', 'sm_index_info' LANGUAGE C STRICT;

COMMENT ON FUNCTION structmatch_index_info(regclass) IS 'the size and shape of a structmatch index';

CREATE FUNCTION structmatch_verify(index regclass) RETURNS boolean
AS 'MODULE_PATHNAME', 'sm_index_verify' LANGUAGE C STRICT;

COMMENT ON FUNCTION structmatch_verify(regclass) IS
	'checks a structmatch index against its table; true, or an error that names the damage';
