ALTER TABLE follows ADD PRIMARY KEY (follower, followee);
ALTER TABLE posts ADD PRIMARY KEY (id);
CREATE INDEX ON posts (author, id DESC);
CREATE EXTENSION IF NOT EXISTS pg_prewarm;
ALTER DATABASE postgres SET plan_cache_mode = force_generic_plan;
ALTER DATABASE postgres SET max_parallel_workers_per_gather = 0;
