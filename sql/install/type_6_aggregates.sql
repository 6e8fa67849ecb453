
-- avg and sum.  They share a state, so a query that has both adds each row once.

CREATE FUNCTION vector_total_step(internal, vector) RETURNS internal
	AS 'MODULE_PATHNAME', 'sm_total_step' LANGUAGE C IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION vector_total_combine(internal, internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'sm_total_combine' LANGUAGE C IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION vector_total_serialize(internal) RETURNS bytea
	AS 'MODULE_PATHNAME', 'sm_total_copy' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION vector_total_deserialize(bytea, internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'sm_total_copy' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION vector_total_avg(internal) RETURNS vector
	AS 'MODULE_PATHNAME', 'sm_total_avg' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION vector_total_sum(internal) RETURNS vector
	AS 'MODULE_PATHNAME', 'sm_total_sum' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE AGGREGATE avg(vector) (
	STYPE = internal, SFUNC = vector_total_step, FINALFUNC = vector_total_avg,
	COMBINEFUNC = vector_total_combine, PARALLEL = SAFE,
	SERIALFUNC = vector_total_serialize, DESERIALFUNC = vector_total_deserialize
);
COMMENT ON AGGREGATE avg(vector) IS 'element-wise mean';

CREATE AGGREGATE sum(vector) (
	STYPE = internal, SFUNC = vector_total_step, FINALFUNC = vector_total_sum,
	COMBINEFUNC = vector_total_combine, PARALLEL = SAFE,
	SERIALFUNC = vector_total_serialize, DESERIALFUNC = vector_total_deserialize
);
COMMENT ON AGGREGATE sum(vector) IS 'element-wise sum';
