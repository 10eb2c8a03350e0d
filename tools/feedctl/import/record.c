#include "feedctl/import/record.h"

#include <sodium.h>
#include <stdlib.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/part.h"
#include "feed/fields.h"
#include "feed/id.h"
#include "feed/source.h"
#include "store/data/record_kind.h"
#include "store/data/user_field.h"

static bool take_account(struct record *record, json_t *fields, const uint8_t *hash_key,
                         struct error *error)
{
    PARTS_FOREACH_ROW (struct user_field, field, user_fields)
        if (field_get(fields, field->name) != NULL && !field->check(fields, error))
            return false;
    record->fields = json_incref(fields);
    if (!field_read_user(fields, record->is_group ? "name" : "id", hash_key, &record->user, error))
        return false;
    if (record->is_group)
        record->user.number = group_number(hash_key, record->user.name);
    return field_read_choice(fields, "private", &record->is_private, error) &&
           field_read_state(fields, &record->sets_state, &record->state, error) &&
           field_read_time(fields, "until", &record->entry.until_ms, error) &&
           content_read_data(fields, "data", ACCOUNT_DATA_MAX, &record->data, error);
}

bool record_refuse_id(const char *field, struct error *error)
{
    char prefix[16] = "";
    if (strcmp(field, "post") != 0)
        snprintf(prefix, sizeof prefix, "%s_", field);
    return error_set(
        error, STATUS_INVALID,
        "%s must be an id that feedd gave a post. For the app's own key, give "
        "{\"author\": ..., \"key\": ...}, or --map %sauthor=COLUMN and --map %skey=COLUMN",
        field, prefix, prefix);
}

/* An app's own row number would name some other post, or none. */
static bool check_plausible(const struct post_name *name, const char *field, struct error *error)
{
    return name->id == 0 || id_is_plausible(name->id) || record_refuse_id(field, error);
}

/* A table has two columns in place of an object. */
static void join_link(json_t *fields, const char *link, const char *author, const char *key)
{
    if (field_get(fields, key) != NULL)
        json_object_set_new(fields, link,
                            json_pack("{s:O?, s:O}", "author", field_get(fields, author), "key",
                                      field_get(fields, key)));
    json_object_del(fields, author);
    json_object_del(fields, key);
}

/* An app's own id in this field would put the post at a time that it was not made. */
static bool take_id(struct record *post, const json_t *fields, struct error *error)
{
    if (field_get(fields, "id") == NULL)
        return true;
    if (field_read_id(fields, "id", &post->id, error) && id_is_plausible(post->id) &&
        (id_time_ms(post->id) == post->created_ms ||
         (id_is_imported(post->id) && post->created_ms != 0)))
        return true;
    return error_set(error, STATUS_INVALID,
                     "id is not one that feedd gave a post with this created_at; "
                     "give the app's own id as key, as with --map key=id");
}

/* An import makes no short links and reads no files, so both must be as an export has them. */
static bool check_lists_of_parts(const json_t *fields, struct error *error)
{
    static const char *const shapes[][2] = {{"links", "short_url"}, {"attachments", "size"}};
    for (size_t n = 0; n < ARRAY_SIZE(shapes); n++) {
        const json_t *list = field_get(fields, shapes[n][0]);
        for (size_t i = 0; i < json_array_size(list); i++)
            if (field_get(json_array_get(list, i), shapes[n][1]) == NULL)
                return error_set(error, STATUS_INVALID,
                                 "%s must be as in an export, each with its %s", shapes[n][0],
                                 shapes[n][1]);
    }
    return true;
}

static bool take_post(struct record *post, json_t *fields, const uint8_t *hash_key,
                      struct error *error)
{
    post->type = json_is_true(field_get(fields, "deleted")) ? RECORD_DELETED_KEY : RECORD_POST;
    if (post->type == RECORD_DELETED_KEY)
        return post_name_read_key(&post->post, fields, hash_key, error);
    post->pass = PASS_POSTS;
    struct draft *draft = &post->draft;
    enum choice hidden = CHOICE_NO;
    join_link(fields, "reply_to", "reply_to_author", "reply_to_key");
    join_link(fields, "repost_of", "repost_of_author", "repost_of_key");
    post->edited_ms = json_integer_value(json_object_get(fields, "edited_at"));
    bool valid =
        field_read_user(fields, "author", hash_key, &post->user, error) &&
        check_lists_of_parts(fields, error) && draft_init(draft, fields, hash_key, error) &&
        check_plausible(&draft->reply_to, "reply_to", error) &&
        check_plausible(&draft->repost_of, "repost_of", error) && take_id(post, fields, error) &&
        content_read_data(fields, "meta", META_MAX, &post->data, error) &&
        field_read_choice(fields, "hidden", &hidden, error);
    post->hidden = hidden == CHOICE_YES || json_is_true(field_get(fields, "held"));

    /* An export's edited post is no plain repost, even if the edit has left it empty. */
    bool was_edited = post->id != 0 && post->edited_ms != 0 && draft->content.data != NULL;
    return valid && (was_edited || draft_settle(draft, error));
}

static bool take_post_name(struct record *record, const json_t *fields, const uint8_t *hash_key,
                           struct error *error)
{
    if (field_get(fields, "key") != NULL)
        return post_name_read_key(&record->post, fields, hash_key, error);
    return post_name_read(&record->post, fields, "post", hash_key, error) &&
           check_plausible(&record->post, "post", error) &&
           (post_name_is_given(&record->post) ||
            error_set(error, STATUS_INVALID, "post is missing"));
}

static bool take_entry_name(struct entry *entry, const json_t *fields, const uint8_t *hash_key,
                            struct error *error)
{
    const char *field = collection_rules(entry->collection)->name_field;
    if (field == NULL)
        return true;
    char number[USER_NAME_MAX + 1];
    const char *name = json_string_value(field_get(fields, field));
    return (name != NULL || field_read_name(fields, field, number, USER_NAME_MAX, error)) &&
           entry_set_name(entry, hash_key, field, name != NULL ? name : number, error);
}

/* A relation, a like or an entry: each is something that a user has chosen. */
static bool take_choice(struct record *record, json_t *fields, const uint8_t *hash_key,
                        struct error *error)
{
    struct entry *entry = &record->entry;
    record->type = record->kind != 0        ? RECORD_RELATION
                   : entry->collection != 0 ? RECORD_ENTRY
                                            : RECORD_LIKE;
    bool follows = record->kind == RELATION_FOLLOWING;
    bool has_target = record->type == RECORD_RELATION || collection_has_users(entry->collection);
    bool has_post = record->type == RECORD_LIKE || collection_has_posts(entry->collection);
    record->pass = has_post ? PASS_ON_POSTS : PASS_RELATIONS;
    if (!field_read_user(fields, follows ? "follower" : "user", hash_key, &record->user, error) ||
        (has_post && !take_post_name(record, fields, hash_key, error)) ||
        !take_entry_name(entry, fields, hash_key, error) ||
        (has_target && !field_read_user(fields, follows ? "followee" : "target", hash_key,
                                        &record->target, error)))
        return false;
    if (has_target)
        entry->target = record->target.number;
    return field_read_time(fields, "until", &entry->until_ms, error) &&
           (entry->collection != COLLECTION_VOTES ||
            entry_set_option(entry, field_get(fields, "option"), error));
}

bool record_init(struct record *record, json_t *fields, const uint8_t *hash_key,
                 struct error *error)
{
    const char *type = json_string_value(json_object_get(fields, "type"));
    *record = (struct record){.created_ms = json_integer_value(field_get(fields, "created_at"))};
    PARTS_FOREACH_ROW (struct record_kind, kind, records) {
        if (strcmp(kind->name, type) != 0)
            continue;
        record->type = RECORD_OF_PART;
        record->pass = PASS_OF_PARTS + kind->pass;
        record->of_part = kind;
        record->fields = json_incref(fields);
        return kind->check(fields, hash_key, error);
    }
    record->is_group = strcmp(type, "group") == 0;
    if (record->is_group || strcmp(type, "user") == 0)
        return take_account(record, fields, hash_key, error);
    if (strcmp(type, "post") == 0)
        return take_post(record, fields, hash_key, error);
    record->entry.collection = collection_of_record(type);
    record->kind = strcmp(type, "follow") == 0  ? RELATION_FOLLOWING
                   : strcmp(type, "mute") == 0  ? RELATION_MUTING
                   : strcmp(type, "block") == 0 ? RELATION_BLOCKING
                                                : 0;
    return take_choice(record, fields, hash_key, error);
}

void record_restore(struct record *record, const char *json, const uint8_t *hash_key)
{
    json_t *fields = mem_check(json_loads(json, 0, NULL));
    record_init(record, fields, hash_key, &(struct error){0});
    json_decref(fields);
}

void record_fini(struct record *record)
{
    content_fini(&record->draft.content);
    json_decref(record->fields);
    free(record->data);
}

/* Digests. ------------------------------------------------------------------------------------- */

/* No part holds a NUL, so one after each keeps them apart. */
static void add_part(struct buf *identity, const char *part)
{
    buf_add_string(identity, part != NULL ? part : "");
    buf_add(identity, "", 1);
}

static void add_sorted_data(struct buf *identity, const char *data)
{
    json_t *object = mem_check(json_loads(data != NULL ? data : "{}", 0, NULL));
    value_render(object, identity);
    add_part(identity, NULL);
    json_decref(object);
}

static void add_links(struct buf *identity, const struct draft *draft)
{
    const struct post_name *links[] = {&draft->reply_to, &draft->repost_of};
    for (size_t i = 0; i < ARRAY_SIZE(links); i++) {
        buf_add_be64(identity, links[i]->id);
        add_part(identity, links[i]->author.name);
        add_part(identity, links[i]->key);
    }
}

/* Empties `identity`. */
static void hash_into(char hex[33], struct buf *identity)
{
    uint8_t hash[16];
    crypto_generichash_blake2b(hash, sizeof hash, (const uint8_t *)identity->data, identity->size,
                               NULL, 0);
    sodium_bin2hex(hex, 2 * sizeof hash + 1, hash, sizeof hash);
    buf_fini(identity);
}

struct post_digest record_digest(const struct record *post)
{
    struct post_digest digest = {0};
    if (post->type != RECORD_POST && post->type != RECORD_DELETED_KEY)
        return digest;
    const struct draft *draft = &post->draft;
    struct buf identity = {0};
    const char *key = post->type == RECORD_POST ? draft->content.key : post->post.key;
    add_part(&identity, post->type == RECORD_POST ? post->user.name : post->post.author.name);
    add_part(&identity, key);
    if (key == NULL && post->id != 0) {
        buf_add_be64(&identity, post->id);
    } else if (key == NULL) {
        add_part(&identity, draft->content.text);
        add_sorted_data(&identity, draft->content.data);
        buf_add_be64(&identity, post->created_ms);
        if (post_name_is_given(&draft->reply_to) || post_name_is_given(&draft->repost_of))
            add_links(&identity, draft);
    }
    hash_into(digest.post, &identity);
    if (post->type == RECORD_POST) {
        add_links(&identity, draft);
        hash_into(digest.links, &identity);
    }
    return digest;
}

char *record_stored_key(const struct record *post, int64_t repeat)
{
    if (post->draft.content.key != NULL)
        return mem_copy_string(post->draft.content.key);
    struct buf key = {0};
    buf_printf(&key, " %s.%jd", record_digest(post).post, (intmax_t)repeat);
    return key.data;
}
