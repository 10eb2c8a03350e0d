-- name: reset_server
SELECT reset_server()

-- name: become_copy
UPDATE server SET cluster = $1

-- name: become_copy_at_home
WITH forgotten AS (DELETE FROM processes), unlinked AS (UPDATE servers SET conninfo = NULL)
UPDATE cluster SET id = $1, namespace = NULL, home_instance = NULL
