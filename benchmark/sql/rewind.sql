-- Takes the posts above an id out of a feedd server, while no feedd process runs.
DELETE FROM feedd.posts WHERE id > %s;
WITH gone AS (DELETE FROM feedd.author_posts WHERE id > %s RETURNING shard, author)
UPDATE feedd.users SET posts = posts - lost.count
FROM (SELECT shard, author, count(*) FROM gone GROUP BY shard, author) AS lost
WHERE (users.shard, users.number) = (lost.shard, lost.author);
TRUNCATE feedd.likes, feedd.counts;
