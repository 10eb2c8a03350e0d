#include "store/schema/schema.h"

#include "base/part.h"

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
