-- Puts what pages and posts read of feedd's tables in memory, as the baseline's tables are.
CREATE EXTENSION IF NOT EXISTS pg_prewarm SCHEMA public;
SELECT public.pg_prewarm(oid) FROM pg_class
WHERE relnamespace = 'feedd'::regnamespace
  AND relname ~ '^((users|posts|author_posts)(_pkey)?|relations(_followers|_own)?)$';
