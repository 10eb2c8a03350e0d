-- name: visits_migration
CREATE TABLE visits (
    shard  int2 NOT NULL,
    number int8 NOT NULL,
    times  int4 NOT NULL,
    PRIMARY KEY (shard, number)
);

-- name: visit_users
-- It counts, so that a row which is done twice shows.
INSERT INTO visits SELECT shard, number, 1 FROM batch
ON CONFLICT (shard, number) DO UPDATE SET times = visits.times + 1

-- name: visits_routines
CREATE OR REPLACE FUNCTION count_visits() RETURNS int8 LANGUAGE sql STABLE AS $$
    SELECT count(*) FROM visits
$$;
