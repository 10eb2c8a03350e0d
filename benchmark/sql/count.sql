UPDATE counter SET likes = likes + 1 WHERE post = 1;
