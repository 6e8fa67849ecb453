-- Removes from a database the bulkiest of what initdb put there.  No user's table is rewritten.

SET client_min_messages = warning;
DROP SCHEMA information_schema CASCADE;
DELETE FROM pg_description WHERE objoid < 16384;
DELETE FROM pg_statistic WHERE starelid < 16384;

SELECT format('VACUUM FULL %s', oid::regclass) FROM pg_class
WHERE relkind = 'r' AND relnamespace = 'pg_catalog'::regnamespace \gexec
