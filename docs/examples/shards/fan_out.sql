WITH best AS MATERIALIZED (
    (SELECT id, structured_match(:'query', embedding, :'controls', :'target') AS score
     FROM items0 ORDER BY score DESC LIMIT 10)
    UNION ALL
    (SELECT id, structured_match(:'query', embedding, :'controls', :'target') AS score
     FROM items1 ORDER BY score DESC LIMIT 10)
    UNION ALL
    (SELECT id, structured_match(:'query', embedding, :'controls', :'target') AS score
     FROM items2 ORDER BY score DESC LIMIT 10))
SELECT id, score FROM best ORDER BY score DESC LIMIT 10;
