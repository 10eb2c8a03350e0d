#include "service/read/people.h"

#include <stdlib.h>

#include "base/mem.h"
#include "feed/fields.h"
#include "store/data/relations.h"

struct account_load {
    struct cache_fill *fill;
    struct account account;
};

static struct cached_account *cached_account_new(const struct account *account)
{
    const char *data = account->data != NULL ? account->data : "{}";
    struct cached_account *copy =
        cached_new(sizeof *copy + strlen(account->name) + 1 + strlen(data) + 1);
    char *after_name = stpcpy(copy->name, account->name) + 1;
    copy->data = memcpy(after_name, data, strlen(data) + 1);
    copy->status = account->status;
    return copy;
}

/* No log tells of an account's first write, so one that has had none is not kept. */
static void on_account(void *context, const struct error *error)
{
    struct account_load *load = context;
    const struct account *account = &load->account;
    if (error != NULL)
        cache_fill_end(load->fill, NULL, error);
    else if (account->name[0] == '\0' && account->status.state == USER_ACTIVE)
        cache_fill_end_unkept(load->fill, cached_account_new(account));
    else
        cache_fill_end(load->fill, cached_account_new(account), NULL);
    free(account->data);
    free(load);
}

static void load_account(void *store, int64_t number, struct cache_fill *fill)
{
    struct account_load *load = mem_new(sizeof *load);
    load->fill = fill;
    users_load_account(store, number, &load->account, on_account, load);
}

static void on_relation(void *context, const struct error *error)
{
    struct people *people = context;
    people->relations_failed |= error != NULL;
    steps_resume(people->steps, error);
}

void people_load(struct service *service, struct people *people, const struct viewer *viewer,
                 struct steps *steps)
{
    numbers_sort(&people->numbers);
    size_t count = people->numbers.count;
    people->viewer = *viewer;
    people->steps = steps;
    if (count == 0)
        return;
    people->accounts = mem_new_array(count, sizeof *people->accounts);
    if (viewer->follows == NULL && viewer->user != 0)
        people->relations = mem_new_array(count, sizeof *people->relations);
    for (size_t i = 0; people->relations != NULL && i < count; i++) {
        steps_wait(steps);
        relations_load(service->store, viewer->user, people->numbers.items[i],
                       &people->relations[i], on_relation, people);
    }
    people->lookup = (struct cache_lookup){
        .loop = service->loop,
        .keys = people->numbers.items,
        .values = people->accounts,
        .count = count,
        .load = load_account,
        .load_context = service->store,
        .done = steps_resume,
        .context = steps_wait(steps),
        .eager = true,
    };
    cache_lookup(service->process->accounts, &people->lookup);
}

const struct cached_account *people_account(const struct people *people, int64_t number)
{
    size_t at = numbers_rank(&people->numbers, number);
    bool is_there = at < people->lookup.count && people->numbers.items[at] == number;
    return is_there ? people->accounts[at] : NULL;
}

bool people_relation(const struct people *people, int64_t user, struct relation *relation)
{
    if (people->viewer.follows != NULL)
        *relation = follow_set_relation(people->viewer.follows, user);
    else if (people->relations != NULL)
        *relation = people->relations[numbers_rank(&people->numbers, user)];
    return !people->relations_failed;
}

void people_render_profiles(const struct people *people, struct buf *out)
{
    const char *separator = "";
    buf_add_string(out, ",\"profiles\":{");
    for (size_t i = 0; i < people->lookup.count; i++) {
        const struct cached_account *account = people->accounts[i];
        struct access access = {0};
        if (account == NULL || account->name[0] == '\0' ||
            !people_relation(people, people->numbers.items[i], &access.relation) ||
            !may_see_profile(&access))
            continue;
        buf_add_string(out, separator);
        text_render(account->name, out);
        buf_add_string(out, ":{\"data\":");
        buf_add_string(out, account->data);
        buf_add_string(out,
                       account->status.is_private ? ",\"private\":true}" : ",\"private\":false}");
        separator = ",";
    }
    buf_add_string(out, "}");
}

void people_fini(struct people *people)
{
    for (size_t i = 0; i < people->lookup.count; i++)
        cached_release(people->accounts[i]);
    free((void *)people->accounts);
    free(people->relations);
    numbers_fini(&people->numbers);
}

static step_fn load_people, render_profiles;
static step_fn *const steps[] = {load_people, render_profiles, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    struct people people;
    struct buf *out;
    done_fn *done;
    void *context;
};

static void load_people(void *context)
{
    struct operation *op = context;
    people_load(op->service, &op->people, &op->people.viewer, &op->steps);
}

static void render_profiles(void *context)
{
    struct operation *op = context;
    people_render_profiles(&op->people, op->out);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    people_fini(&op->people);
    op->done(op->context, error);
    free(op);
}

void read_profiles(struct service *service, const struct viewer *viewer,
                   const struct numbers *users, struct buf *out, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .service = service, .people.viewer = *viewer, .out = out, .done = done, .context = context};
    for (size_t i = 0; i < users->count; i++)
        numbers_add(&op->people.numbers, users->items[i]);
    steps_run(&op->steps, steps, end, op);
}
