\pset tuples_only on
\pset format unaligned
\pset null NULL
\set VERBOSITY terse
SET extra_float_digits = -9;

SELECT proname, count(*), min(provolatile::text), min(proparallel::text) FROM pg_proc
WHERE proname IN ('structured_match', 'structured_match_parts', 'structured_match_weighted')
GROUP BY 1 ORDER BY 1;

-- With the first axis removed, the query is [0,1,0] and the candidate [0,3,4].
-- So the cosine is 0.6, the selection 4, and the controls take 144 / 169.
\set pair '''[7,1,0]'', ''[12,3,4]'''
\set x '''{"[1,0,0]"}'''
SELECT structured_match(:pair, :x, '[0,0,9]'), structured_match(:pair, :x, '[0,0,9]', 2, 0.25);
SELECT * FROM structured_match_parts(:pair, :x, '[0,0,9]');
SELECT structured_match(candidate => '[3,4]', query => '[1,0]', alpha => 1, beta => 0);

-- The target is normalised before projection only: [3,0,4] selects 0.8 * 4.
SELECT selection FROM structured_match_parts(:pair, :x, '[3,0,4]');

-- Selection grows with the candidate's length, and similarity does not.
SELECT similarity, selection FROM structured_match_parts('[7,1,0]', '[120,30,40]', :x, '[0,0,9]');

-- Overlapping controls remove their whole span, whatever their order, scale and repetition.
-- Zero controls, and those within 1e-6 of the span, add nothing.  One beyond that does.
SELECT structured_match('[5,6,1,0]', '[7,8,3,4]', controls::vector[], '[0,0,0,1]') FROM unnest(ARRAY[
	'{"[1,0,0,0]","[1,1,0,0]"}',
	'{"[-2e30,-2e30,0,0]","[1e-30,0,0,0]"}',
	'{"[1,0,0,0]","[1,1,0,0]","[1,0,0,0]","[0,0,0,0]"}',
	'{"[1,0,0,0]","[0,1,0,0]","[1,1,0,1e-7]"}',
	'{"[1,0,0,0]","[0,1,0,0]","[1,1,0,1e-5]"}'
]) controls;

-- NULLs.
SELECT structured_match('[1,0]', NULL), structured_match_parts('[1,0]', NULL),
	structured_match_weighted('[1,0]', NULL, '{}', '{}', 1, '{}');
SELECT structured_match(NULL, v), structured_match('[1,0]', v, alpha => NULL),
	structured_match('[1,0]', v, beta => NULL), structured_match_parts(NULL, v)
FROM unnest('{"[1,0]",NULL}'::vector[]) v;
SELECT structured_match('[1,0]', '[3,4]', NULL, NULL), structured_match('[1,0]', '[3,4]', '{}');
SELECT v FROM unnest('{NULL,"[-1,0]","[1,0]"}'::vector[]) v
ORDER BY structured_match('[1,0]', v) DESC;

-- Nothing left, or under 1e-6, has a cosine of 0.
SELECT similarity FROM (VALUES
	('[0,0]'::vector, '[1,1]'::vector), ('[1,1]', '[0,0]'), ('[1,0]', '[1,1]'), ('[1,1]', '[1,0]'),
	('[1,9e-7]', '[1,1]'), ('[1,1]', '[1,9e-7]'), ('[1,2e-6]', '[1,1]'), ('[1,1]', '[1,2e-6]')
) pairs (q, e), structured_match_parts(q, e, '{"[1,0]"}');
SELECT * FROM structured_match_parts('[1,1]', '[0,0]', '{"[1,0]"}', '[0,1]');

-- Negative weights.
SELECT structured_match(:pair, :x, '[0,0,9]', -1, 0), structured_match(:pair, :x, '[0,0,9]', 1, -1);

-- Several targets: 0.6 + 2 * 3 - 4.
SELECT structured_match_weighted(:pair, :x, '{"[0,5,0]","[0,0,9]"}', 1, '{2,-1}');
SELECT structured_match_weighted(:pair, :x, NULL, 1, '{}'),
	structured_match_weighted(:pair, :x, '{"[0,5,0]"}', 1, '{0}'),
	structured_match_weighted(:pair, :x, '{"[0,5,0]"}', 1, NULL),
	structured_match_weighted(:pair, :x, '{}', 1, '{}', NULL);

-- Partial removal leaves [6,4], [3,4] and [0,4] of the candidate.
SELECT structured_match_weighted('[0,1]', '[6,4]', '{"[1,0]"}', '{"[1,0]"}', 1, '{10}', strength)
FROM unnest('{0,0.5,1}'::float8[]) strength;

-- Errors name the argument.
CREATE FUNCTION pg_temp.refusal(call text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE 'SELECT structured_match' || call;
	RETURN 'accepted';
EXCEPTION WHEN OTHERS THEN
	RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
SELECT pg_temp.refusal(call) FROM unnest(ARRAY[
	$$('[1,0]', '[1,1]', target => '[0,0]')$$,
	$$('[1,0]', '[1,1]', '{"[1,0]",NULL}')$$,
	$$('[1,0]', '[1,1]', alpha => 'NaN')$$,
	$$('[1,0]', '[1,1]', beta => '-Infinity')$$,
	$$('[1,0]', '[1,1,1]')$$,
	$$('[1,0]', '[1,1]', '{"[1,0]","[1]"}')$$,
	$$('[1,0]', '[1,1]', target => '[1]')$$,
	$$('[1,0]', '[1,1]', array_fill('[1,0]'::vector, '{1024}'))$$,
	$$('[1,0]', '[1,1]', array_fill('[1,0]'::vector, '{1025}'))$$,
	$$('[1,0]', '[1e30,1]', '{}', '[1,0]', 1, 1e300)$$,
	$$_weighted('[1,0]', '[1,1]', '{}', '{"[1,0]","[0,0]"}', 1, '{1,1}')$$,
	$$_weighted('[1,0]', '[1,1]', '{}', '{"[1,0]",NULL}', 1, '{1,1}')$$,
	$$_weighted('[1,0]', '[1,1]', '{}', '{"[1]"}', 1, '{1}')$$,
	$$_weighted('[1,0]', '[1,1]', '{}', '{"[1,0]"}', 1, '{1,2}')$$,
	$$_weighted('[1,0]', '[1,1]', '{}', '{"[1,0]"}', 1, '{NULL}')$$,
	$$_weighted('[1,0]', '[1,1]', '{}', '{"[1,0]"}', 1, '{NaN}')$$,
	$$_weighted('[1,0]', '[1,1]', '{}', '{}', 1, '{}', 1.5)$$,
	$$_weighted('[1,0]', '[1,1]', '{}', '{}', 1, '{}', -0.5)$$
]) call;
