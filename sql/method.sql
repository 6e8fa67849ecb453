\pset tuples_only on
\pset format unaligned
\pset null NULL
\set VERBOSITY terse
SET extra_float_digits = -9;

-- vector_direction: [4,5] - [1,1] is [3,4].
SELECT vector_direction('{"[2,5]","[6,5]"}', '{"[1,1]"}'), vector_direction('{"[-3e38]"}', '{"[3e38]"}');
SELECT vector_direction('{}', '{"[1]"}');
SELECT vector_direction('{"[1]"}', NULL);
SELECT vector_direction('{"[1]",NULL}', '{"[1]"}');
SELECT vector_direction('{"[1]"}', '{"[2]","[1,2]"}');
SELECT vector_direction('{"[0.1]","[0.3]"}', '{"[0.2]"}');
SELECT vector_direction('{"[0]"}', '{"[0]"}');

-- project_out
SELECT project_out('[1,3,5]', '{"[2,2,0]"}'), project_out('[0.1,0.2]', '{"[1,2]"}');
SELECT project_out('[1,2]', '{}'), project_out('[1,2]', NULL), project_out(NULL, '{"[1]"}');
SELECT project_out(v, '{}') FROM unnest('{"[1]","[1,2]"}'::vector[]) v;
SELECT project_out('[1,2]', '{"[1,0]","[1]"}');
SELECT project_out('[1,2]', '{NULL}');
SELECT project_out('[1]', array_fill('[1]'::vector, '{1025}'));
SELECT project_out('[3.4e38,3.4e38]', '{"[1,-2]"}');

-- control_basis: the means are [1,1,1] and [4,5,1].  Rows with a NULL do not count.
CREATE TEMP TABLE labelled (e vector, label text);
INSERT INTO labelled VALUES
	(NULL, 'c'), ('[0,0,0]', 'a'), ('[2,2,2]', 'a'), ('[4,5,1]', 'b'), ('[9,9,9]', NULL);
SELECT control_basis(e, label), control_basis(e, ascii(label)), control_basis(e, label::name),
	control_basis(e, label = 'a') FROM labelled;
SELECT control_basis(e, ROW(label, 1)), control_basis(e, ARRAY[label]) FROM labelled
WHERE label IS NOT NULL;
SELECT control_basis(e, label) FILTER (WHERE label = 'a'), control_basis(e, label) FILTER (WHERE false)
FROM labelled;
SELECT control_basis(e, label) OVER (ORDER BY label) FROM labelled WHERE label < 'c';

-- Labels are the same when their type says so.
SELECT control_basis(e, label) FROM (VALUES ('[1,0]'::vector, 1.0), ('[0,1]', 1.00)) t (e, label);

-- Means that differ by rounding alone, or not at all, give no direction.
SELECT control_basis(e, label)
FROM (VALUES ('[0.1,0]'::vector, 1), ('[0.3,0]', 1), ('[0.2,0]', 2)) t (e, label);
SELECT control_basis('[0,0]', i) FROM generate_series(1, 3) i;

-- Means on a line give one direction, up to the limit on labels.
SELECT control_basis(ARRAY[i, 1]::vector, i) FROM generate_series(1, 1025) i;
SELECT control_basis(ARRAY[i, 1]::vector, i) FROM generate_series(1, 1026) i;
SELECT control_basis(ARRAY[i, i * i]::vector, i) FROM generate_series(1, 3) i;
SELECT control_basis(array_fill(1, ARRAY[i])::vector, i) FROM generate_series(1, 2) i;
SELECT control_basis('[1]', point(1, 1));

-- ranking_quality: ranks 1, 3 and 6 give (1/1 + 2/3 + 3/6) / 3, 2 of 3, and 10 / 3.
SELECT (ranking_quality(i IN (1, 3, 6) ORDER BY i)).* FROM generate_series(8, 1, -1) i;
SELECT ranking_quality(i <= 8 ORDER BY i), ranking_quality(i = 1 ORDER BY i DESC),
	ranking_quality(true), ranking_quality(false)
FROM generate_series(1, 16) i;
SELECT ranking_quality(relevant) FROM unnest('{NULL,f,NULL,t}'::boolean[]) relevant;
SELECT ranking_quality(true) WHERE false;
