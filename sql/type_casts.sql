\pset tuples_only on
\pset format unaligned
\set VERBOSITY terse

SELECT '{1,-2}'::int2[]::vector, '{1,16777217}'::int4[]::vector, '{1,0.1}'::float4[]::vector,
	'{1,0.1,1e-60}'::float8[]::vector, '{1,-0.1,1e-60,12345.678}'::numeric[]::vector;
SELECT '[0:1]={1,2}'::int4[]::vector(2), '[1,0.1]'::vector::float4[];

-- A null bitmap with no null in it moves the elements.
DO $$
DECLARE
	a float8[] := '{1,NULL}';
BEGIN
	a[2] := 2;
	RAISE NOTICE '%', a::vector;
END $$;

-- Arrays become vectors on assignment only, so their own operators stay unambiguous.
CREATE TEMP TABLE assigned (v vector(2));
INSERT INTO assigned VALUES (ARRAY[1, 2]), (ARRAY[1.5, 2]), ('{3,4}'::float4[]), ('{5,6}'::float8[])
RETURNING v;
SELECT '{1}'::real[] = '{1}'::real[], '{1}'::float8[] || '{2}'::float8[];
SELECT vector_dims(ARRAY[1, 2]);

SELECT '{1,2,3}'::int4[]::vector(2);
SELECT '{}'::int4[]::vector;
SELECT '{1,NULL}'::int4[]::vector;
SELECT '{{1},{2}}'::int4[]::vector;
SELECT '{1,NaN}'::float4[]::vector;
SELECT '{1e39}'::float8[]::vector;
SELECT '{NaN}'::numeric[]::vector;
SELECT '{-Infinity}'::numeric[]::vector;
SELECT '{1,1e39}'::numeric[]::vector;
SELECT array_fill(1, '{16001}')::vector;

-- A list of lists is a list of vectors.
SELECT '{{1,2},{3,4}}'::int2[]::vector[], '{{1,2},{3,4}}'::int4[]::vector[],
	'{{1,2},{3,4}}'::float4[]::vector[], '{{1,2},{3,4}}'::float8[]::vector(2)[],
	'{{1.5,2},{3,40000.25}}'::numeric[]::vector[], '{}'::float8[]::vector[];
SELECT project_out('[1,2,3]', ARRAY[[1, 0, 0], [0, 1, 0]]);
SELECT '{1,2}'::float8[]::vector[];
SELECT '{{1,2},{3,NULL}}'::float8[]::vector[];
SELECT '{{1,2},{3,4}}'::float8[]::vector(3)[];
