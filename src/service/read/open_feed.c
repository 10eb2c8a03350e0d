#include "service/read/open_feed.h"

#include <stdlib.h>

#include "base/mem.h"
#include "feed/source.h"
#include "service/read/read_posts.h"
#include "service/read/read_user.h"
#include "store/data/entries.h"
#include "store/data/reactions.h"

static step_fn load_group, check_group, load_members, check_list, load_author, check_author,
    load_post, check_post, list_chosen, keep_chosen;

static step_fn *const *const steps[] = {
    [FEED_GROUP] = (step_fn *const[]){load_group, check_group, NULL},
    [FEED_LIST] = (step_fn *const[]){load_members, check_list, NULL},
    [FEED_QUOTES] = (step_fn *const[]){load_post, check_post, NULL},
    [FEED_REPLIES] = (step_fn *const[]){load_post, check_post, NULL},
    [FEED_AUTHOR] = (step_fn *const[]){load_author, check_author, NULL},
    [FEED_BOOKMARKS] = (step_fn *const[]){list_chosen, keep_chosen, NULL},
    [FEED_LIKES] = (step_fn *const[]){list_chosen, keep_chosen, NULL},
    [FEED_PINS] = (step_fn *const[]){load_author, check_author, list_chosen, keep_chosen, NULL},
};

struct operation {
    struct steps steps;
    struct service *service;
    const struct actor *actor;
    struct page *page;
    int64_t subject;
    int64_t members_key;
    struct cache_lookup lookup;
    struct cache_fill *fill;
    struct steps fill_steps;
    bool list_exists;
    struct related_users listed;
    struct people group;
    struct user_lookup author;
    struct post_lookup *post;
    done_fn *done;
    void *context;
};

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    numbers_fini(&op->listed.users);
    people_fini(&op->group);
    if (op->post != NULL)
        post_lookup_fini(op->post);
    free(op->post);
    op->done(op->context, error);
    free(op);
}

void open_feed(struct service *service, const struct actor *actor, int64_t build_id,
               struct page *page, done_fn *done, void *context)
{
    const struct feed_name *name = page->name;
    int64_t subject = name->kind == FEED_PUBLIC ? SOURCE_PUBLIC : name->subject.number;
    page->feed = (struct feed){name->kind, .only = subject};
    if (steps[name->kind] == NULL) {
        done(context, NULL);
        return;
    }
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->actor = actor;
    op->page = page;
    op->subject = subject;
    op->members_key = actor->user.number ^ build_id ^ subject;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps[name->kind], end, op);
}

/* A group. ------------------------------------------------------------------------------------- */

static void load_group(void *context)
{
    struct operation *op = context;
    numbers_add(&op->group.numbers, op->subject);
    people_load(op->service, &op->group, &(struct viewer){0}, &op->steps);
}

static void check_group(void *context)
{
    struct operation *op = context;
    const struct cached_account *account = people_account(&op->group, op->subject);
    const struct follow_set *follows = op->page->follows;
    struct group_access group = {
        .is_member = follows != NULL && numbers_contain(&follows->sources, op->subject),
        .account_status = account->status,
    };
    if (account->name[0] == '\0' || user_state_is_erased(account->status.state) ||
        (!op->actor->is_app && !may_see_group(&group)))
        steps_fail(&op->steps, no_such_group());
}

/* A list. Its members are cached as its owner's follow set is. ----------------------------------
 */

static void read_members(void *context)
{
    struct operation *op = context;
    struct store *store = op->service->store;
    int64_t owner = op->actor->user.number;
    struct entry_query members = {COLLECTION_LIST_MEMBERS, op->subject, .owner = owner};
    entries_check(store, owner, COLLECTION_LISTS, op->subject, &op->list_exists,
                  AWAIT(&op->fill_steps));
    entries_list(store, &members, LIST_START, (size_t)collection_rules(members.collection)->most,
                 &op->listed, AWAIT(&op->fill_steps));
}

/* The list's own number, which no post has for its author, says that it exists. */
static void on_members(void *context, const struct error *error)
{
    struct operation *op = context;
    if (op->list_exists)
        numbers_add(&op->listed.users, op->subject);
    cache_fill_end(op->fill, error == NULL ? cached_numbers_new(&op->listed.users) : NULL, error);
}

/* The lookup that starts a fill also waits for it, so the operation outlives the queries. */
static void fill_members(void *context, int64_t key, struct cache_fill *fill)
{
    static step_fn *const fill_steps[] = {read_members, NULL};
    struct operation *op = context;
    (void)key;
    op->fill = fill;
    steps_run(&op->fill_steps, fill_steps, on_members, op);
}

static void load_members(void *context)
{
    struct operation *op = context;
    op->lookup = (struct cache_lookup){
        .loop = op->service->loop,
        .keys = &op->members_key,
        .values = (void **)&op->page->members,
        .count = 1,
        .load = fill_members,
        .load_context = op,
        .done = steps_resume,
        .context = steps_wait(&op->steps),
        .eager = true,
    };
    cache_lookup(op->service->process->readers, &op->lookup);
}

static void check_list(void *context)
{
    struct operation *op = context;
    op->page->feed = (struct feed){FEED_LIST, .authors = op->page->members->numbers};
    if (!numbers_contain(&op->page->feed.authors, op->subject))
        steps_fail(&op->steps, no_such_list());
}

/* An author, or a post. ------------------------------------------------------------------------ */

static void load_author(void *context)
{
    struct operation *op = context;
    read_user(op->service, op->actor, &op->page->name->subject, &op->author, AWAIT(&op->steps));
}

static void check_author(void *context)
{
    struct operation *op = context;
    const struct access *access = &op->author.access;
    if (!access->is_app && !may_see_posts(access))
        steps_fail(&op->steps, no_such_user());
}

static void load_post(void *context)
{
    struct operation *op = context;
    op->post = mem_new(sizeof *op->post);
    find_post(op->service, op->actor, &op->page->name->post, op->post, AWAIT(&op->steps));
}

static void check_post(void *context)
{
    struct operation *op = context;
    struct feed *feed = &op->page->feed;
    int64_t post = post_lookup_subject(op->post);
    feed->only = feed->kind == FEED_QUOTES ? source_of_quotes(post) : post;
    steps_fail(&op->steps, post_lookup_check_visible(op->post, NULL));
}

/* Chosen posts. -------------------------------------------------------------------------------- */

static void list_chosen(void *context)
{
    struct operation *op = context;
    struct store *store = op->service->store;
    const struct page *page = op->page;
    struct entry_query query = {page->feed.kind == FEED_PINS ? COLLECTION_PINS
                                                             : COLLECTION_BOOKMARKS,
                                .owner = op->subject};
    if (page->feed.kind != FEED_PINS && !actor_acts_for(op->actor, op->subject))
        steps_fail(&op->steps, ERROR(STATUS_NOT_FOUND, "only the user can read this list"));
    else if (page->feed.kind == FEED_LIKES)
        reactions_list_liked(store, op->subject, page->position, page->limit, &op->listed,
                             AWAIT(&op->steps));
    else
        entries_list(store, &query, page->position, page->limit, &op->listed, AWAIT(&op->steps));
}

static void keep_chosen(void *context)
{
    struct operation *op = context;
    struct page *page = op->page;
    page->position = op->listed.next;
    page->walk.window = (struct window){0};
    page->picked = op->listed.users;
    op->listed.users = (struct numbers){0};
}
