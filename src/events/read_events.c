#include "events/read_events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/timestamp.h"
#include "events/store.h"
#include "events/types.h"
#include "feed/id.h"
#include "service/read/filter_visible.h"

static step_fn find_start, list_events, load_posts, load_users, render;
static step_fn *const steps[] = {find_start, list_events, load_posts, load_users, render, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    struct event_page *page;
    int64_t settled;
    struct event_rows rows;
    size_t count;
    int64_t post_ids[PAGE_LIMIT_MAX];
    struct visibility_filter filter;
    struct people people;
    done_fn *done;
    void *context;
};

/* Some servers may still have events below the floor, but a cursor there would be refused. */
static void find_start(void *context)
{
    struct operation *op = context;
    if (op->page->position == 0)
        events_read_floor(op->service->store, &op->page->position, AWAIT(&op->steps));
}

static void list_events(void *context)
{
    struct operation *op = context;
    op->settled = view_read(op->service->process->view).settled;
    events_list(op->service->store, op->page->position, op->settled, op->page->limit, &op->rows,
                AWAIT(&op->steps));
}

static int oldest_first(const void *left, const void *right)
{
    int64_t a = ((const struct event *)left)->id;
    int64_t b = ((const struct event *)right)->id;
    return (a > b) - (a < b);
}

static void load_posts(void *context)
{
    struct operation *op = context;
    if (op->rows.count > 0)
        qsort(op->rows.items, op->rows.count, sizeof *op->rows.items, oldest_first);
    op->count = MIN(op->rows.count, op->page->limit);
    size_t post_count = 0;
    for (size_t i = 0; i < op->count; i++)
        if (op->rows.items[i].post != 0)
            op->post_ids[post_count++] = op->rows.items[i].post;
    op->filter.viewer.is_app = true;
    filter_visible(op->service, &op->filter, op->post_ids, post_count, AWAIT(&op->steps));
    events_read_floor(op->service->store, &op->page->floor, AWAIT(&op->steps));
}

static void add_user(struct operation *op, int64_t user)
{
    if (user != 0)
        numbers_add(&op->people.numbers, user);
}

static void load_users(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->count; i++) {
        add_user(op, op->rows.items[i].actor);
        add_user(op, op->rows.items[i].other);
    }
    for (size_t i = 0; i < op->filter.count; i++)
        if (filter_stored_post(&op->filter, i) != NULL)
            add_user(op, filter_stored_post(&op->filter, i)->author);
    people_load(op->service, &op->people, &op->filter.viewer, &op->steps);
}

/* Rendering. ----------------------------------------------------------------------------------- */

static bool is_erased(const struct operation *op, int64_t user)
{
    return user != 0 && user_state_is_erased(people_account(&op->people, user)->status.state);
}

static json_t *id_to_json(int64_t id)
{
    return json_sprintf("%" PRId64, id);
}

static json_t *post_to_json(const struct operation *op, const struct visible_post *visible)
{
    struct words kinds = service_reaction_kinds(op->service);
    struct buf text = {0};
    visible_post_render(visible, &kinds, &text);
    json_t *post = mem_check(json_loadb(text.data, text.size, 0, NULL));
    buf_fini(&text);
    return post;
}

/* A user who has never written is known only by the post that mentions them. */
static json_t *name_in_mentions(const struct operation *op, const struct visible_post *visible,
                                int64_t user)
{
    json_t *post = post_to_json(op, visible);
    const json_t *mentions = json_object_get(post, "mentions");
    json_t *name = NULL;
    for (size_t i = 0; name == NULL && i < json_array_size(mentions); i++) {
        json_t *each = json_array_get(mentions, i);
        if (user_number(op->service->process->hash_key, json_string_value(each),
                        json_string_length(each)) == user)
            name = json_incref(each);
    }
    json_decref(post);
    return name;
}

static void set_user(const struct operation *op, json_t *data, const char *field, int64_t user,
                     const struct visible_post *visible)
{
    if (user == 0 || is_erased(op, user))
        return;
    const char *stored = people_account(&op->people, user)->name;
    json_t *name = stored[0] != '\0'       ? json_string(stored)
                   : visible->post != NULL ? name_in_mentions(op, visible, user)
                                           : NULL;
    if (name != NULL)
        json_object_set_new(data, field, name);
}

/* `author` is that of the event's post, and `visible` is zero if that is gone. */
static json_t *data_of(const struct operation *op, const struct event *event, int64_t author,
                       const struct visible_post *visible)
{
    const struct event_type *type = event_type_of(event->kind);
    if (type->shape == SHAPE_POST && visible->post != NULL && event->kind != ACT_POST_DELETED)
        return post_to_json(op, visible);
    json_t *data = mem_check(json_loads(event->details != NULL ? event->details : "{}", 0, NULL));
    if (event->post != 0)
        json_object_set_new(data, type->shape == SHAPE_POST ? "id" : "post",
                            id_to_json(event->post));
    set_user(op, data, type->actor_field, event->actor, visible);
    set_user(op, data, type->other_field, event->other, visible);
    if (type->shape == SHAPE_ON_POST)
        set_user(op, data, "author", author, visible);
    if (type->shape == SHAPE_POST)
        json_object_set_new(data, "deleted", json_true());
    return data;
}

static bool is_listed(const struct operation *op, const struct event *event)
{
    return event->kind == ACT_POST_DELETED ||
           (event_type_of(event->kind)->name != NULL && !is_erased(op, event->actor) &&
            !is_erased(op, event->other));
}

static void render(void *context)
{
    struct operation *op = context;
    struct event_page *page = op->page;
    page->events = json_array();
    for (size_t i = 0, post_index = 0; i < op->count; i++) {
        const struct event *event = &op->rows.items[i];
        struct visible_post visible = {0};
        int64_t author = 0;
        if (event->post != 0) {
            const struct rendered_post *stored = filter_stored_post(&op->filter, post_index);
            author = stored != NULL ? stored->author : 0;
            filter_take_visible(&op->filter, post_index++, &visible);
        }
        if (is_listed(op, event))
            json_array_append_new(page->events,
                                  json_pack("{s:o, s:s, s:s, s:o}", "id", id_to_json(event->id),
                                            "type", event_type_of(event->kind)->name, "created_at",
                                            timestamp_format(id_time_ms(event->id)).text, "data",
                                            data_of(op, event, author, &visible)));
        visible_post_fini(&visible);
    }
    page->position = op->count == page->limit ? op->rows.items[op->count - 1].id
                                              : MAX(page->position, op->settled);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    event_rows_fini(&op->rows);
    filter_fini(&op->filter);
    people_fini(&op->people);
    op->done(op->context, error);
    free(op);
}

void read_events(struct service *service, struct event_page *page, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->page = page;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}
