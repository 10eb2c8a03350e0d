-- The square of a uniform number gives the rank r a weight of about 1 / sqrt(r).
\set point random(0, 999999) / 1000000.0
\set author int(:point * :point * :users) * :stride % :users
INSERT INTO posts (author, text) VALUES (:author, :text) RETURNING id;
