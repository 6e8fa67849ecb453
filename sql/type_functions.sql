\pset tuples_only on
\pset format unaligned
\set VERBOSITY terse
SET extra_float_digits = -9;

-- Each distance, as an operator and as a function.
SELECT a <-> b, l2_distance(a, b), a <+> b, l1_distance(a, b), a <#> b, inner_product(a, b),
	a <=> b, cosine_distance(a, b), cosine_similarity(a, b)
FROM (VALUES ('[3,4]'::vector, '[6,8]'::vector), ('[3,4]', '[0,8]'), ('[1,0]', '[-1,0]'),
	('[0,0]', '[3,4]')) pairs (a, b);
SELECT '[1,2]'::vector <-> '[1,2,3]';

-- Angle and distance can disagree, until the vectors have one length.
SELECT cosine_similarity('[2,1]', '[1,3]');
SELECT cosine_similarity(q, v), q <-> v, (q <-> l2_normalize(v)) ^ 2 / 2, q <=> v
FROM CAST('[1,0]' AS vector) q, unnest('{"[5,0]","[1,0.5]"}'::vector[]) v;

-- A zero vector has no angle, and sorts last.
SELECT v FROM unnest('{"[0,0]","[-1,0]","[1,0]"}'::vector[]) v ORDER BY v <=> '[1,0]';

-- Sums beyond the range of float4.
SELECT a <-> b, a <+> b, inner_product(a, b), a <=> b, vector_norm(a), l2_normalize(b)
FROM (VALUES ('[3e30,4e30]'::vector, '[0,8e30]'::vector), ('[3e-30,4e-30]', '[0,8e-30]'),
	('[3e38,0]', '[-3e38,0]')) pairs (a, b);

-- Arithmetic.
SELECT a + b, a - b, a * b, a || b, a * 2, 0.5 * a, a / 4, a * '[2,2]'
FROM CAST('[1,2]' AS vector) a, CAST('[3,-5]' AS vector) b;
SELECT '[1e-30]'::vector * 1e60, '[1e-30]'::vector * '[1e-30]';
SELECT '[1]'::vector + '[1,2]';
SELECT '[3e38]'::vector + '[3e38]';
SELECT '[3e38]'::vector - '[-3e38]';
SELECT '[3e38]'::vector * '[2]';
SELECT '[3e38]'::vector / 0.5;
SELECT '[1]'::vector / 0;
SELECT '[1]'::vector * 'NaN'::float8;
SELECT array_fill(1, '{16000}')::vector || '[1]';

SELECT vector_dims('[3,4]'), vector_norm('[3,4]'), l2_normalize('[3,4]'), l2_normalize('[0,0]');
SELECT subvector(v, 2, 2), subvector(v, 3, 2147483647), subvector(v, -1, 3)
FROM CAST('[1,2,3,4]' AS vector) v;
SELECT subvector('[1,2]', 3, 1);
SELECT subvector('[1,2]', 1, 0);
SELECT subvector('[1,2]', -2147483648, -1);

-- Comparison.
SELECT a < b, a <= b, a = b, a <> b, a >= b, a > b
FROM (VALUES ('[1,2]'::vector, '[1,3]'::vector), ('[0]', '[-0]'), ('[2]', '[1,5]'),
	('[1]', '[1,0]')) pairs (a, b);
SELECT vector_hash('[0,1]') = vector_hash('[-0,1]'), vector_hash('[0,1]') = vector_hash('[1,0]');
SELECT amname, amvalidate(c.oid) FROM pg_opclass c JOIN pg_am a ON a.oid = opcmethod
WHERE opcname = 'vector_ops' AND amname IN ('btree', 'hash') ORDER BY 1;

CREATE TEMP TABLE keyed (v vector) PARTITION BY HASH (v);
CREATE TEMP TABLE keyed_0 PARTITION OF keyed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TEMP TABLE keyed_1 PARTITION OF keyed FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO keyed SELECT ARRAY[i % 10, i / 10] FROM generate_series(0, 99) i;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
CREATE INDEX ON keyed USING hash (v);
EXPLAIN (COSTS OFF) SELECT v FROM keyed WHERE v = '[-0,3]';
SELECT v FROM keyed WHERE v = '[-0,3]';
CREATE UNIQUE INDEX ON keyed (v);
SELECT v FROM keyed WHERE v > '[8,8]' ORDER BY v LIMIT 3;
INSERT INTO keyed VALUES ('[-0,3]');

-- avg and sum skip NULLs, and add in float8.
SELECT avg(v), sum(v) FROM unnest('{NULL,"[1,2]",NULL,"[2,6]"}'::vector[]) v;
SELECT avg(v) IS NULL, sum(v) IS NULL FROM unnest('{NULL}'::vector[]) v;
SELECT sum(v) FROM unnest('{"[1e10]","[1]","[-1e10]"}'::vector[]) v;
SELECT avg(v) OVER (ROWS 1 PRECEDING) FROM unnest('{"[1]","[3]","[7]"}'::vector[]) v;
SELECT avg(v) FROM unnest('{"[3e38]","[3e38]"}'::vector[]) v;
SELECT sum(v) FROM unnest('{"[3e38]","[3e38]"}'::vector[]) v;
SELECT avg(v) FROM unnest('{"[1]","[1,2]"}'::vector[]) v;
