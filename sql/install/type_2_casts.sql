
-- Casts.

CREATE FUNCTION vector(vector, integer, boolean) RETURNS vector
	AS 'MODULE_PATHNAME', 'sm_vector_fit' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE CAST (vector AS vector) WITH FUNCTION vector(vector, integer, boolean) AS IMPLICIT;

CREATE FUNCTION vector_to_float4(vector, integer, boolean) RETURNS real[]
	AS 'MODULE_PATHNAME', 'sm_vector_to_array' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE CAST (vector AS real[]) WITH FUNCTION vector_to_float4(vector, integer, boolean) AS IMPLICIT;

-- Were these implicit, real[] = real[] would be ambiguous in the whole database.
CREATE FUNCTION array_to_vector(int2[], integer, boolean) RETURNS vector
	AS 'MODULE_PATHNAME', 'sm_array_to_vector' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION array_to_vector(int4[], integer, boolean) RETURNS vector
	AS 'MODULE_PATHNAME', 'sm_array_to_vector' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION array_to_vector(float4[], integer, boolean) RETURNS vector
	AS 'MODULE_PATHNAME', 'sm_array_to_vector' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION array_to_vector(float8[], integer, boolean) RETURNS vector
	AS 'MODULE_PATHNAME', 'sm_array_to_vector' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION array_to_vector(numeric[], integer, boolean) RETURNS vector
	AS 'MODULE_PATHNAME', 'sm_array_to_vector' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE CAST (int2[] AS vector)
	WITH FUNCTION array_to_vector(int2[], integer, boolean) AS ASSIGNMENT;
CREATE CAST (int4[] AS vector)
	WITH FUNCTION array_to_vector(int4[], integer, boolean) AS ASSIGNMENT;
CREATE CAST (float4[] AS vector)
	WITH FUNCTION array_to_vector(float4[], integer, boolean) AS ASSIGNMENT;
CREATE CAST (float8[] AS vector)
	WITH FUNCTION array_to_vector(float8[], integer, boolean) AS ASSIGNMENT;
CREATE CAST (numeric[] AS vector)
	WITH FUNCTION array_to_vector(numeric[], integer, boolean) AS ASSIGNMENT;
