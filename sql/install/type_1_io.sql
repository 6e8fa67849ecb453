
-- The type, with its text and binary forms.

CREATE TYPE vector;

CREATE FUNCTION vector_in(cstring, oid, integer) RETURNS vector
	AS 'MODULE_PATHNAME', 'sm_vector_in' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION vector_out(vector) RETURNS cstring
	AS 'MODULE_PATHNAME', 'sm_vector_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION vector_recv(internal, oid, integer) RETURNS vector
	AS 'MODULE_PATHNAME', 'sm_vector_recv' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION vector_send(vector) RETURNS bytea
	AS 'MODULE_PATHNAME', 'sm_vector_send' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION vector_typmod_in(cstring[]) RETURNS integer
	AS 'MODULE_PATHNAME', 'sm_vector_typmod_in' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

-- docs/storage.md has the measurements behind STORAGE.
CREATE TYPE vector (
	INPUT = vector_in, OUTPUT = vector_out,
	RECEIVE = vector_recv, SEND = vector_send,
	TYPMOD_IN = vector_typmod_in,
	STORAGE = main
);
COMMENT ON TYPE vector IS '1 to 16,000 finite single-precision numbers';
