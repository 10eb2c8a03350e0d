-- name: roster_read
SELECT id, role, host, pid, version, url, fingerprints::text,
       (date_part('epoch', started_at) * 1000)::int8, settings_version, settled, roll_call
FROM processes
WHERE seen_at > now() - interval '3 seconds'
ORDER BY role, host, pid

-- name: roster_raise_roll_call
UPDATE cluster SET roll_call = roll_call + 1 RETURNING roll_call
