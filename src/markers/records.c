#include "markers/records.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "feed/fields.h"
#include "markers/store.h"

static const char field[] = "last_read";

struct load {
    int64_t last_read;
    json_t *record;
    done_fn *done;
    void *context;
};

static void on_loaded(void *context, const struct error *error)
{
    struct load *load = context;
    if (load->last_read != 0)
        json_object_set_new(load->record, field, json_sprintf("%" PRId64, load->last_read));
    load->done(load->context, error);
    free(load);
}

static void load(struct store *store, int64_t user, json_t *record, done_fn *done, void *context)
{
    struct load *load = mem_new(sizeof *load);
    *load = (struct load){.record = record, .done = done, .context = context};
    markers_load(store, user, &load->last_read, on_loaded, load);
}

static bool check(const json_t *record, struct error *error)
{
    return field_read_id(record, field, &(int64_t){0}, error);
}

static void save(struct store *store, int64_t user, const json_t *record, done_fn *done,
                 void *context)
{
    int64_t last_read;
    field_read_id(record, field, &last_read, &(struct error){0});
    markers_move(store, user, last_read, NULL, done, context);
}

const struct user_field markers_user_fields[] = {
    {field, load, check, save},
    {0},
};
