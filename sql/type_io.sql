\pset tuples_only on
\pset format unaligned
\set VERBOSITY terse

-- Output is the shortest text that reads back the same, as for real.
SELECT '[1,2,3]'::vector, '[0.1,-0,16777217,0.33333334]'::vector;
SELECT '[100000,1000000,0.0001,0.00001,3.4028235e38,1e-45,1e-46]'::vector;

-- Input as tools print it.
SELECT input::vector FROM unnest(ARRAY[
	'[1, 2.5E-2]', '{1,2}', '{"1","2"}', E'[ 1.  -2.\n  3.e+00 ]', E' \t[ +1 , .5 ]\r\n', '[7]'
]) input;

-- What is refused, with the cause and the position.
CREATE FUNCTION pg_temp.refusal(input text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	RETURN 'accepted as ' || input::vector::text;
EXCEPTION WHEN OTHERS THEN
	RETURN SQLSTATE || ' ' || replace(SQLERRM, 'invalid input for type vector: ', '');
END $$;
SELECT input, pg_temp.refusal(input) FROM unnest(ARRAY[
	'[1,NaN]', '[-nan]', '[Infinity]', '[1, -inf]', '[1,3.5e38]', '[-1e999]',
	'[]', '{ }', '[1,,2]', '[,1]', '[1,]', '{"1",""}', '{1,NULL}', '[1, None]',
	'[1,5 2,5]', '[1 2,3]', '[1,5; 2,5]', '[1. ... 9.]', '[1., ..., 9.]',
	'[np.float32(1.0), np.float32(2.0)]', 'array([1., 2.])', 'tensor([1.])', '[[1,2]]',
	'', '1,2', '(1,2)', '[', '[1,2', '[1,2}', '[1]x', '[1][2]',
	'[1.2.3]', '[1-2]', '[1e]', '[-]', '[0x10]', '[one]', '{"1}', '{"1 2"}'
]) input;
SELECT pg_temp.refusal(E'[1,\xe2\x88\x922]');

-- An error quotes a little of the input and says what to do.
\set VERBOSITY default
SELECT input::vector FROM concat('[1. 2. ... ', repeat('9. ', 1000), ']') input;
SELECT input::vector FROM concat('[1') input;
\set VERBOSITY terse

-- 1 to 16,000 elements.
SELECT vector_dims(('[' || repeat('1,', 15999) || '1]')::vector);
SELECT pg_temp.refusal('[' || repeat('1,', 16000) || '1]');

-- The type modifier.
CREATE TEMP TABLE sized (v vector(2), vs vector(2)[]);
SELECT format_type(atttypid, atttypmod) FROM pg_attribute
WHERE attrelid = 'sized'::regclass AND attnum > 0 ORDER BY attnum;
INSERT INTO sized VALUES ('[1,2]', '{"[3,4]"}') RETURNING *;
INSERT INTO sized (v) VALUES ('[1,2,3]');
INSERT INTO sized (vs) VALUES ('{"[1]"}');
COPY sized (v) FROM stdin;
[1]
\.
SELECT NULL::vector(1), NULL::vector(16000);
SELECT NULL::vector(0);
SELECT NULL::vector(16001);
SELECT NULL::vector(2, 3);

-- The binary form: 1.0 is 3f800000 and -2.5 is c0200000.
SELECT vector_send('[1,-2.5]'), pg_column_size('[1,-2.5]'::vector);
