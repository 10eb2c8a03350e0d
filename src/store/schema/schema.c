#include "store/schema/schema.h"

#include <assert.h>
#include <inttypes.h>

#include "base/part.h"

const struct migration *schema_migration_after(int64_t version)
{
    const struct migration *next = NULL;
    PARTS_FOREACH (part) {
        const struct migration *each = part->schema != NULL ? part->schema->migrations : NULL;
        for (; each != NULL && each->version != 0; each++) {
            assert(next == NULL || each->version != next->version);
            if (each->version > version && (next == NULL || each->version < next->version))
                next = each;
        }
    }
    return next;
}

int schema_version(void)
{
    int version = 0;
    MIGRATIONS_FOREACH_AFTER (each, 0)
        version = each->version;
    return version;
}

/* The routines that move, erase and await rows know the tables from these. */
static void write_table_lists(struct buf *script)
{
    struct buf sharded = {0};
    struct buf erased = {0};
    struct buf queued = {0};
    buf_add_string(&queued, "SELECT 0::int8 WHERE false");
    PARTS_FOREACH (part) {
        const struct sharded_table *table = part->schema != NULL ? part->schema->tables : NULL;
        for (; table != NULL && table->name != NULL; table++) {
            buf_printf(&sharded, ", '%s'", table->name);
            if (table->erased_by != NULL)
                buf_printf(&erased, ", ('%s', '%s')", table->name, table->erased_by);
            if (table->queued_at != NULL)
                buf_printf(&queued,
                           " UNION ALL SELECT %s FROM %s WHERE shard NOT IN (TABLE foreign_shards)",
                           table->queued_at, table->name);
        }
    }
    buf_printf(
        script,
        "CREATE OR REPLACE FUNCTION sharded_tables() RETURNS text[] "
        "LANGUAGE sql IMMUTABLE AS $$ SELECT ARRAY[%s] $$;\n"
        "CREATE OR REPLACE FUNCTION erased_tables() RETURNS TABLE (name text, user_column text) "
        "LANGUAGE sql IMMUTABLE AS $$ VALUES %s $$;\n"
        "CREATE OR REPLACE FUNCTION queued_work() RETURNS SETOF int8 "
        "LANGUAGE sql STABLE AS $$ %s $$;\n",
        sharded.data + 1, erased.data + 1, queued.data);
    buf_fini(&sharded);
    buf_fini(&erased);
    buf_fini(&queued);
}

static const struct act_listener *listener_of(const struct part *part)
{
    return part->schema != NULL ? part->schema->listener : NULL;
}

/* Each listener gets the kinds that it wants. The result is always true. */
static void write_reporter(struct buf *script)
{
    buf_add_string(script, "CREATE OR REPLACE FUNCTION report_acts(acts act[]) RETURNS bool "
                           "LANGUAGE plpgsql AS $$ DECLARE kinds int8; BEGIN\n");
    PARTS_FOREACH (part)
        if (listener_of(part) != NULL)
            buf_printf(script,
                       "kinds := kinds_in('feedd.acts_for_%s');\n"
                       "IF kinds <> 0 THEN PERFORM %s(array_agg(done)) FROM unnest(acts) AS done "
                       "WHERE (kinds >> kind) & 1 = 1 HAVING count(*) > 0; END IF;\n",
                       part->name, listener_of(part)->routine);
    buf_add_string(script, "RETURN true; END $$;\n");
}

/* It is plain SQL, so that it becomes part of the tick's plan. */
static void write_lag_check(struct buf *script)
{
    buf_add_string(script, "CREATE OR REPLACE FUNCTION lagging_listeners() RETURNS SETOF bool "
                           "LANGUAGE sql STABLE AS $$ SELECT true WHERE false\n");
    PARTS_FOREACH (part)
        if (listener_of(part) != NULL && listener_of(part)->lag != NULL)
            buf_printf(
                script,
                "UNION ALL SELECT true FROM (%s) AS lag WHERE kinds_in('feedd.acts_for_%s') <> 0\n",
                listener_of(part)->lag, part->name);
    buf_add_string(script, "$$;\n");
}

void schema_write_routines(struct buf *script)
{
    write_table_lists(script);
    write_reporter(script);
    PARTS_FOREACH (part)
        if (part->schema != NULL && part->schema->routines != NULL)
            buf_printf(script, "%s\n", part->schema->routines);
    write_lag_check(script);
}

int64_t schema_heard_acts(const struct settings *settings)
{
    int64_t kinds = 0;
    PARTS_FOREACH (part)
        kinds |= listener_of(part) != NULL ? listener_of(part)->kinds(settings) : 0;
    return kinds;
}

void schema_write_listeners(const struct settings *settings, struct buf *rows)
{
    int64_t with_ids = 0;
    PARTS_FOREACH (part) {
        const struct act_listener *listener = listener_of(part);
        if (listener == NULL)
            continue;
        int64_t kinds = listener->kinds(settings);
        with_ids |= listener->takes_ids ? kinds : 0;
        buf_printf(rows, ", ('feedd.acts_for_%s', '%" PRId64 "')", part->name, kinds);
    }
    buf_printf(rows, ", ('feedd.acts', '%" PRId64 "'), ('feedd.acts_with_ids', '%" PRId64 "')",
               schema_heard_acts(settings), with_ids);
}
