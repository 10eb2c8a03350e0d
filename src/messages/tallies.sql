-- Counting a conversation's messages by author, at a cost that grows with the logarithm of their
-- number. Those below the conversation's `tallied` are summed in aligned blocks of four sizes, so a
-- range is a few blocks of each size, and less than a block of single messages at each end.

-- name: messages_tallies

CREATE OR REPLACE FUNCTION block_sizes() RETURNS int8[] LANGUAGE sql IMMUTABLE AS $$
    SELECT ARRAY[:TALLY_BLOCK, :TALLY_BLOCK * 16, :TALLY_BLOCK * 256, :TALLY_BLOCK * 4096]::int8[]
$$;

-- The part of `span` that whole blocks of this size cover. Without a size it is empty.
CREATE OR REPLACE FUNCTION whole_blocks(span int8range, tallied int8, size int8) RETURNS int8multirange
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN (lower(span) + size - 1) / size < least(upper(span), tallied) / size
                THEN int8multirange(int8range((lower(span) + size - 1) / size * size,
                                              least(upper(span), tallied) / size * size))
                ELSE '{}' END
$$;

-- Those that can be unread: what is deleted does not count, nor do joining and leaving.
CREATE OR REPLACE FUNCTION counted_messages(wanted int8, span int8range) RETURNS TABLE (seq int8, author int8)
LANGUAGE sql STABLE AS $$
    SELECT seq, author FROM messages
    WHERE (shard, conversation) = (shard_of(wanted), wanted) AND seq >= lower(span) AND seq < upper(span)
      AND author_name IS NOT NULL AND subject IS NULL OFFSET 0
$$;

CREATE OR REPLACE FUNCTION count_messages(wanted int8, tallied int8, spans int8multirange)
RETURNS TABLE (author int8, count int8) LANGUAGE sql STABLE AS $$
    SELECT author, sum(count)::int8 FROM unnest(spans) AS span, LATERAL (
        SELECT author, 1 AS count
        FROM unnest(int8multirange(span) - whole_blocks(span, tallied, :TALLY_BLOCK)) AS piece,
             counted_messages(wanted, piece)
        UNION ALL
        SELECT tally.* FROM unnest(block_sizes(), (block_sizes())[2:]) AS level(size, larger),
            unnest(whole_blocks(span, tallied, size) - whole_blocks(span, tallied, larger)) AS piece,
            LATERAL (SELECT author, count FROM message_tallies
                     WHERE (shard, conversation, size) = (shard_of(wanted), wanted, level.size)
                       AND start >= lower(piece) AND start < upper(piece) OFFSET 0) AS tally
        WHERE lower(span) < tallied) AS found
    GROUP BY author
$$;

-- Adds the messages of `span` to the tallies, or takes them out with a `sign` of -1. With a `writer`,
-- only theirs. No tally of nothing is kept, since it would outlast its author's erasure.
CREATE OR REPLACE FUNCTION tally_messages(chat conversations, span int8range, sign int4, writer int8 DEFAULT NULL)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    tally message_tallies;
BEGIN
    IF lower(span) >= chat.tallied THEN
        RETURN;
    END IF;
    FOR tally IN
        WITH changed AS (
            INSERT INTO message_tallies AS known (shard, conversation, size, start, author, count)
            SELECT chat.shard, chat.id, size, seq / size * size, author, sum(sign)
            FROM counted_messages(chat.id, span * int8range(0, chat.tallied)), unnest(block_sizes()) AS size
            WHERE author = coalesce(writer, author) GROUP BY 3, 4, 5
            ON CONFLICT (shard, conversation, size, start, author) DO UPDATE SET count = known.count + excluded.count
            RETURNING *)
        SELECT * FROM changed WHERE count = 0
    LOOP
        DELETE FROM message_tallies WHERE (shard, conversation, size, start, author) =
                                          (chat.shard, chat.id, tally.size, tally.start, tally.author);
    END LOOP;
END $$;

-- Tallies the blocks that have filled up, and returns the next value of `tallied`.
CREATE OR REPLACE FUNCTION tally_full_blocks(chat conversations) RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
    before int8 := chat.tallied;
BEGIN
    chat.tallied := chat.last_seq / :TALLY_BLOCK * :TALLY_BLOCK;
    IF chat.tallied > before THEN
        PERFORM tally_messages(chat, int8range(before, chat.tallied), 1);
    END IF;
    RETURN chat.tallied;
END $$;
