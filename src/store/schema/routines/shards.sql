-- Which shard holds what, and the checks that a server owns a shard.

-- name: routines_shards

CREATE OR REPLACE FUNCTION shard_of(user_number int8) RETURNS int2 LANGUAGE sql IMMUTABLE AS $$
    SELECT (user_number & (:SHARD_COUNT - 1))::int2
$$;

-- The low 64 bits of the product with XXH3's multiplier. It goes by halves, since an overflow is an error.
CREATE OR REPLACE FUNCTION scramble(bits int8) RETURNS int8 LANGUAGE sql IMMUTABLE AS $$
    SELECT (((bits >> 32) * 513335077 + (bits & 4294967295) * -1615717275 + (((bits & 4294967295) * 513335077) >> 32))
            << 32) | (((bits & 4294967295) * 513335077) & 4294967295)
$$;

-- As in feed/shard.c. This is what XXH3 does to eight bytes.
CREATE OR REPLACE FUNCTION shard_of_post(id int8) RETURNS int2 LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    bits int8 := ((id & x'00ff00ff00ff00ff'::int8) << 8) | ((id >> 8) & x'00ff00ff00ff00ff'::int8);
BEGIN
    bits := (((bits & x'0000ffff0000ffff'::int8) << 16) | ((bits >> 16) & x'0000ffff0000ffff'::int8))
            # x'c73ab174c5ecd5a2'::int8;
    bits := bits # ((bits << 49) | ((bits >> 15) & ~(-1::int8 << 49)))
                 # ((bits << 24) | ((bits >> 40) & ~(-1::int8 << 24)));
    bits := scramble(bits);
    bits := bits # (((bits >> 35) & ~(-1::int8 << 29)) + 8);
    bits := scramble(bits);
    RETURN shard_of(bits # (bits >> 28));
END $$;

-- A move raises a fence to keep this server's shards still for a moment. A write passes it before it
-- takes any other lock, and holds it down until its commit.
CREATE OR REPLACE FUNCTION fence() RETURNS int8 LANGUAGE sql IMMUTABLE AS $$
    SELECT hashtext('feedd.fence')::int8
$$;

-- Takes shards, or users' numbers in their place. It is enough after take_ids(), which has passed
-- the fence and checked the version.
CREATE OR REPLACE FUNCTION require_local(shards int8[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stray int8;
BEGIN
    SELECT shard_of(wanted) INTO stray FROM unnest(shards) AS wanted
    WHERE NOT EXISTS (SELECT FROM local_shards WHERE shard = shard_of(wanted));
    IF FOUND THEN
        RAISE 'this server does not own shard %', stray USING ERRCODE = 'FD001';
    END IF;
END $$;

CREATE OR REPLACE FUNCTION require_shards(shards int8[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(fence()), require_version(), require_local(shards);
END $$;

-- The planner inlines it.
CREATE OR REPLACE FUNCTION require_users(numbers int8[]) RETURNS void LANGUAGE sql AS $$
    SELECT require_shards(numbers)
$$;
