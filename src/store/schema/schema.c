#include "store/schema/schema.h"

#include <assert.h>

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

/* The routines that move and erase rows read the tables from these two. */
static void write_table_lists(struct buf *script)
{
    struct buf sharded = {0};
    struct buf erased = {0};
    PARTS_FOREACH (part) {
        const struct sharded_table *table = part->schema != NULL ? part->schema->tables : NULL;
        for (; table != NULL && table->name != NULL; table++) {
            buf_printf(&sharded, ", '%s'", table->name);
            if (table->erased_by != NULL)
                buf_printf(&erased, ", ('%s', '%s')", table->name, table->erased_by);
        }
    }
    buf_printf(
        script,
        "CREATE OR REPLACE FUNCTION sharded_tables() RETURNS text[] "
        "LANGUAGE sql IMMUTABLE AS $$ SELECT ARRAY[%s] $$;\n"
        "CREATE OR REPLACE FUNCTION erased_tables() RETURNS TABLE (name text, user_column text) "
        "LANGUAGE sql IMMUTABLE AS $$ VALUES %s $$;\n",
        sharded.data + 1, erased.data + 1);
    buf_fini(&sharded);
    buf_fini(&erased);
}

void schema_write_routines(struct buf *script)
{
    write_table_lists(script);
    PARTS_FOREACH (part)
        if (part->schema != NULL && part->schema->routines != NULL)
            buf_printf(script, "%s\n", part->schema->routines);
}
