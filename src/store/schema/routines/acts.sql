-- Reports acts to the parts that listen, in the commit that does them. A connection's settings name
-- the kinds that its process listens to, so an act that nobody wants costs only a look at those.
-- schema.c writes report_acts(), which calls each listener.

-- name: routines_acts

CREATE OR REPLACE FUNCTION new_act(
    shard int2, kind int4, actor int8, other int8 DEFAULT NULL, post int8 DEFAULT NULL,
    since int8 DEFAULT NULL, original int8 DEFAULT NULL, details text DEFAULT NULL, in_group int8 DEFAULT NULL)
RETURNS act LANGUAGE sql IMMUTABLE AS $$
    SELECT ROW(shard, kind, actor, other, post, since, original, details, in_group)::act
$$;

CREATE OR REPLACE FUNCTION kinds_in(setting text) RETURNS int8 LANGUAGE sql STABLE AS $$
    SELECT coalesce(nullif(current_setting(setting, true), '')::int8, 0)
$$;

CREATE OR REPLACE FUNCTION is_heard(kind int4) RETURNS bool LANGUAGE sql STABLE AS $$
    SELECT (kinds_in('feedd.acts') >> kind) & 1 = 1
$$;

-- Whether a listener will take ids. The commit must then lock the clock before any other row.
CREATE OR REPLACE FUNCTION needs_clock(kind int4) RETURNS bool LANGUAGE sql STABLE AS $$
    SELECT (kinds_in('feedd.acts_with_ids') >> kind) & 1 = 1
$$;

CREATE OR REPLACE FUNCTION report_act(done act) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF is_heard(done.kind) THEN
        PERFORM report_acts(ARRAY[done]);
    END IF;
END $$;

-- See feed/ruling.h. `about` has the names of the user, the post and the group. The caller has the clock.
CREATE OR REPLACE FUNCTION report_ruling(
    shard int2, ruling jsonb, action text, subject int8, post int8, in_group int8, about jsonb)
RETURNS void LANGUAGE sql AS $$
    SELECT report_act(new_act(
        shard, :ACT_RULING, nullif((ruling -> 'by')::int8, 0), subject, post, in_group => in_group,
        details => jsonb_strip_nulls(ruling -> 'shown' || about || jsonb_build_object('action', action))::text))
    WHERE ruling IS NOT NULL
$$;

CREATE OR REPLACE FUNCTION is_imported(id int8) RETURNS bool LANGUAGE sql IMMUTABLE AS $$
    SELECT id % :ID_NODES >= :ID_FIRST_IMPORT_NODE
$$;
