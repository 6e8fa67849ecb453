\set ON_ERROR_STOP on
\set QUIET on
\pset footer off
\pset pager off
\ir load.sql
SELECT description FROM queries WHERE name = 'tom yum' \gset
\echo 'Among 160 dishes, find soups like this one, from any cuisine:'
\echo '   ' :description
\echo
\set ECHO all
-- 1. Make directions from exemplar texts, such as "clear broth eaten with a spoon".
SELECT embedding AS query FROM queries WHERE name = 'tom yum' \gset
SELECT control_basis(embedding, label) AS cuisine FROM exemplars WHERE attribute = 'cuisine' \gset
SELECT vector_direction(array_agg(embedding) FILTER (WHERE label = 'soup'),
                        array_agg(embedding) FILTER (WHERE label <> 'soup')) AS soup
FROM exemplars WHERE attribute = 'course' \gset
--
-- 2. Rank by cosine, and by a structured match that ignores cuisine and seeks soup.
CREATE VIEW by_cosine AS
SELECT d.name, d.course, c.name AS cuisine
FROM dishes d JOIN cuisines c ON c.id = d.cuisine_id
ORDER BY d.embedding <=> :'query' LIMIT 10;
--
CREATE VIEW by_structured_match AS
SELECT d.name, d.course, c.name AS cuisine
FROM dishes d JOIN cuisines c ON c.id = d.cuisine_id
ORDER BY structured_match(:'query', d.embedding, controls => :'cuisine', target => :'soup') DESC
LIMIT 10;
\set ECHO none
\echo
SELECT rank, a.name AS cosine, a.course, a.cuisine, b.name AS "structured match", b.course, b.cuisine
FROM (SELECT row_number() OVER () AS rank, * FROM by_cosine) a
JOIN (SELECT row_number() OVER () AS rank, * FROM by_structured_match) b USING (rank)
ORDER BY rank;

\echo 'With each dish in turn as the query, and the others of its course as the right answers:'
\echo
WITH targets AS (
    SELECT course, vector_direction(array_agg(embedding) FILTER (WHERE label = course),
                                    array_agg(embedding) FILTER (WHERE label <> course)) AS target
    FROM (SELECT DISTINCT course FROM dishes) courses, exemplars
    WHERE attribute = 'course' GROUP BY course)
SELECT method, round(avg((quality).average_precision)::numeric, 2) AS "mean average precision"
FROM (VALUES ('cosine', NULL, 0), ('controls only', :'cuisine'::vector[], 0),
             ('target only', NULL, 0.5), ('controls and target', :'cuisine', 0.5))
         methods (method, controls, beta),
     dishes q JOIN targets USING (course),
     LATERAL (SELECT ranking_quality(d.course = q.course ORDER BY
                         structured_match(q.embedding, d.embedding, controls, target, 0.5, beta) DESC)
              FROM dishes d WHERE d.name <> q.name) judged (quality)
GROUP BY method ORDER BY 2;
