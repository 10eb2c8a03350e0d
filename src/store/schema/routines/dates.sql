-- Reads the dates of imports. PostgreSQL knows the spellings; this keeps it from guessing.

-- name: routines_dates

-- 01/02/2024 as 2024-01-02 or 2024-02-01. NULL if it can be either, and `day_first` does not say.
CREATE OR REPLACE FUNCTION put_year_first(parts text[], day_first bool) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN length(parts[3]) = 2 THEN '20' ELSE '' END || parts[3] || '-' ||
           CASE coalesce(day_first, CASE WHEN length(parts[3]) = 2 THEN NULL
                                         WHEN parts[1]::int4 > 12 THEN true
                                         WHEN parts[2]::int4 > 12 OR parts[1]::int4 = parts[2]::int4
                                         THEN false END)
               WHEN true THEN parts[2] || '-' || parts[1]
               WHEN false THEN parts[1] || '-' || parts[2]
           END || parts[4]
$$;

-- Without a zone it is UTC. As seconds, 10^11 is in the year 5138 and as milliseconds in 1973, so no
-- real date is in doubt between the two.
CREATE OR REPLACE FUNCTION read_date(spelled text, day_first bool, OUT unix_ms int8, OUT fault text)
LANGUAGE plpgsql AS $$
DECLARE
    parts text[] := regexp_match(spelled, '^(?:[A-Za-z]+,? +)?(\d\d?)[./-] ?(\d\d?)[./-] ?(\d{4}|\d\d)(\D.*|)$');
    number numeric;
BEGIN
    IF parts IS NOT NULL THEN
        spelled := put_year_first(parts, day_first);
    END IF;
    IF spelled IS NULL THEN
        fault := 'is ambiguous; say which comes first with --dates day-first or --dates month-first';
    ELSIF spelled ~ '^20\d{6}(\d{6})?$' THEN
        number := extract(epoch FROM regexp_replace(spelled, '^(\d{8})(?=\d)', '\1T')::timestamptz) * 1000;
    ELSIF spelled ~ '^\d+(\.\d+)?$' THEN
        number := spelled::numeric * CASE WHEN spelled::numeric < 1e11 THEN 1000 ELSE 1 END;
    ELSIF spelled !~ '(^|\D)\d{4}' OR spelled ~ '^-|^\d+[,eE]|(^|[^\d:./-])\d\d?[ ./-]+\d\d?[ ./-]+\d{4}' THEN
        RAISE invalid_datetime_format;
    ELSE
        IF spelled ~ '[A-Za-z]{2}|,\d+$|\.\d{7}' THEN
            spelled := regexp_replace(spelled, '(:\d\d)[.,](\d{1,3})\d*', '\1.\2');
            -- POSIX, which PostgreSQL follows, would turn the sign of GMT+0200 round.
            spelled := regexp_replace(spelled, '(GMT|UTC) ?(?=[+-])', '', 'i');
            spelled := regexp_replace(spelled, '([+-]\d\d:?\d\d)( [A-Z]{3,4}| \(.*\)|\[.*\])$', '\1');
        END IF;
        IF spelled ~* '(^|[^a-z])(AST|BST|CST|IST|SST)([^a-z]|$)' THEN
            fault := 'has a time zone whose name means several; give its offset, as in +05:30';
        ELSE
            number := extract(epoch FROM spelled::timestamptz) * 1000;
        END IF;
    END IF;
    IF number < :ID_EPOCH_MS THEN
        fault := 'is before 2000; a number must be in Unix seconds or milliseconds';
    ELSIF number >= 253402300800000 THEN
        fault := 'is after 9999; a number must be in seconds or milliseconds';
    ELSE
        unix_ms := floor(number);
    END IF;
EXCEPTION WHEN data_exception THEN
    fault := 'is not a date such as 2024-01-31T15:04:05+01:00, or Unix seconds or milliseconds';
END $$;

CREATE OR REPLACE FUNCTION read_dates(dates text[], day_first bool)
RETURNS TABLE (unix_ms int8, fault text) LANGUAGE sql
SET TimeZone = 'UTC' SET timezone_abbreviations = 'Default' AS $$
    SELECT date.* FROM unnest(dates) WITH ORDINALITY AS q(spelled, n), read_date(btrim(spelled), day_first) AS date
    ORDER BY n
$$;
