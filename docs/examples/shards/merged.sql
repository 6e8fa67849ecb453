SELECT id, structured_match(:'query', embedding, :'controls', :'target') AS score
FROM items ORDER BY score DESC LIMIT 10;
