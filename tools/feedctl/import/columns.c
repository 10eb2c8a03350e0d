#include "feedctl/import/columns.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/mem.h"

#define NOWHERE SIZE_MAX

/* clang-format off */
/* Beside "from" and "to", a "source" is something else. A "user" is whichever is not named. */
#define FOLLOWER {"follower", FIELD_NAME, " follower from source src "}
#define FOLLOWEE {"followee", FIELD_NAME, " followee followed following to target dst "}
#define TYPE {"type", FIELD_OTHER, " type "}
#define CREATED_AT {"created_at", FIELD_DATE, \
    " createdat created createdon date time timestamp datetime insertedat postedat publishedat "}
#define POST_FIELDS \
    {"author", FIELD_NAME, " author user username account owner "}, \
    {"text", FIELD_TEXT, " text body content message "}, \
    DATA, \
    {"key", FIELD_NAME, " key "}, \
    CREATED_AT, \
    {"edited_at", FIELD_DATE, " editedat "}, \
    {"hidden", FIELD_FLAG, " hidden ishidden "}, \
    {"held", FIELD_FLAG, " held "}, \
    {"hidden_reason", FIELD_TEXT, " hiddenreason "}, \
    {"reply_to", FIELD_OTHER, " replyto "}, \
    {"reply_to_author", FIELD_NAME, " replytoauthor inreplytoaccount parentauthor "}, \
    {"reply_to_key", FIELD_NAME, " replytokey inreplyto inreplytostatus parent "}, \
    {"repost_of", FIELD_OTHER, " repostof "}, \
    {"repost_of_author", FIELD_NAME, " repostofauthor "}, \
    {"repost_of_key", FIELD_NAME, " repostofkey reblogof retweetof "}, \
    {"topics", FIELD_JSON, " topics "}, \
    {"mentions", FIELD_JSON, " mentions "}, \
    {"audience", FIELD_OTHER, " audience "}, \
    {"comment", FIELD_FLAG, " iscomment comment "}, \
    {"detached", FIELD_FLAG, " detached "}, \
    {"restricted_thread", FIELD_FLAG, " restrictedthread "}, \
    {"group", FIELD_NAME, " group groupname "}, \
    {"reply_policy", FIELD_OTHER, " replypolicy "}, \
    {"expires_at", FIELD_OTHER, " expiresat "}, \
    {"poll", FIELD_JSON, " poll "}, \
    {"meta", FIELD_JSON, " meta "}
#define USER {"user", FIELD_NAME, " user "}
#define TARGET {"target", FIELD_NAME, " target member "}
#define LIST {"list", FIELD_NAME, " list "}
#define UNTIL {"until", FIELD_OTHER, " until "}
#define PRIVATE {"private", FIELD_FLAG, " private isprivate locked protected "}
#define DATA {"data", FIELD_JSON, " data "}
#define ATTACHMENTS {"attachments", FIELD_JSON, " attachments "}
#define ON_POST \
    {"post", FIELD_OTHER, " post "}, {"author", FIELD_NAME, " author postauthor "}, \
    {"key", FIELD_NAME, " key postkey "}, CREATED_AT, TYPE
#define FIELDS(...) (const struct field[]){__VA_ARGS__, {0}}
/* clang-format on */

const struct row_type edge_type = {"follow", FIELDS(FOLLOWER, FOLLOWEE), 2};
const struct row_type post_type = {"post", FIELDS(POST_FIELDS), 1};
const struct row_type any_record = {"record", FIELDS(TYPE), 1};

static const struct row_type record_types[] = {
    {"user",
     FIELDS({"id", FIELD_NAME, " id user "}, PRIVATE, DATA, {"state", FIELD_OTHER, " state "},
            UNTIL, TYPE),
     1},
    {"post",
     FIELDS(POST_FIELDS, {"id", FIELD_OTHER, " id "}, ATTACHMENTS, {"links", FIELD_JSON, " links "},
            TYPE),
     1},
    {"follow", FIELDS(FOLLOWER, FOLLOWEE, CREATED_AT, TYPE), 2},
    {"mute",
     FIELDS({"user", FIELD_NAME, " user muter "}, {"target", FIELD_NAME, " target muted "}, UNTIL,
            CREATED_AT, TYPE),
     2},
    {"block",
     FIELDS({"user", FIELD_NAME, " user blocker "}, {"target", FIELD_NAME, " target blocked "},
            CREATED_AT, TYPE),
     2},
    {"like", FIELDS({"user", FIELD_NAME, " user liker "}, ON_POST), 1},
    {"group", FIELDS({"name", FIELD_NAME, " name group "}, PRIVATE, DATA, TYPE), 1},
    {"topic_follow", FIELDS(USER, {"topic", FIELD_TEXT, " topic "}, CREATED_AT, TYPE), 2},
    {"membership", FIELDS(USER, {"group", FIELD_NAME, " group groupname "}, CREATED_AT, TYPE), 2},
    {"muted_word", FIELDS(USER, {"words", FIELD_TEXT, " words "}, UNTIL, CREATED_AT, TYPE), 2},
    {"list", FIELDS(USER, LIST, CREATED_AT, TYPE), 2},
    {"list_member", FIELDS(USER, LIST, TARGET, CREATED_AT, TYPE), 3},
    {"follow_request", FIELDS(USER, TARGET, CREATED_AT, TYPE), 2},
    {"pin", FIELDS(USER, ON_POST), 1},
    {"bookmark", FIELDS(USER, ON_POST), 1},
    {"reaction", FIELDS(USER, {"kind", FIELD_NAME, " kind reaction "}, ON_POST), 2},
    {"vote", FIELDS(USER, {"option", FIELD_JSON, " option "}, ON_POST), 2},
    {"conversation",
     FIELDS({"id", FIELD_NAME, " id conversation "}, {"members", FIELD_JSON, " members "}, DATA,
            {"group", FIELD_FLAG, " group isgroup "}, {"owner", FIELD_NAME, " owner "}, USER,
            {"spans", FIELD_JSON, " spans "}, {"last_seq", FIELD_JSON, " lastseq "},
            {"delivered", FIELD_JSON, " delivered "}, {"read", FIELD_JSON, " read "}, CREATED_AT,
            TYPE),
     2},
    {"message",
     FIELDS({"author", FIELD_NAME, " author from sender user "},
            {"to", FIELD_NAME, " to recipient receiver "},
            {"conversation", FIELD_NAME, " conversation "}, {"seq", FIELD_JSON, " seq "},
            {"text", FIELD_TEXT, " text body content message "}, DATA, {"key", FIELD_NAME, " key "},
            {"joined", FIELD_NAME, " joined "}, {"left", FIELD_NAME, " left "}, CREATED_AT,
            {"edited_at", FIELD_DATE, " editedat "}, ATTACHMENTS, TYPE),
     1},
    {"file",
     FIELDS({"user", FIELD_NAME, " user owner "}, {"path", FIELD_TEXT, " path "},
            {"source", FIELD_TEXT, " source "},
            {"content_type", FIELD_TEXT, " contenttype mimetype "}, {"id", FIELD_OTHER, " id "},
            {"version", FIELD_JSON, " version "}, {"size", FIELD_JSON, " size "},
            {"url", FIELD_TEXT, " url "}, CREATED_AT, TYPE),
     3},
    {"link",
     FIELDS({"user", FIELD_NAME, " user owner "}, {"code", FIELD_NAME, " code alias keyword "},
            {"url", FIELD_TEXT, " url target longurl "}, {"expires_at", FIELD_DATE, " expiresat "},
            {"disabled", FIELD_FLAG, " disabled "}, {"locked", FIELD_FLAG, " locked "},
            {"clicks", FIELD_JSON, " clicks "}, {"clicks_by_day", FIELD_JSON, " clicksbyday "},
            CREATED_AT, TYPE),
     3},
    {"notification", FIELDS(USER, TYPE), 1},
    {"report", FIELDS(TYPE), 1},
};

static const struct field common_fields[] = {
    {"deleted", FIELD_ENDED,
     " deleted isdeleted deletedat deletedon softdeleted removed isremoved removedat discardedat "
     "unfollowed unfollowedat endedat revokedat leftat bannedat "},
    {"pending", FIELD_ENDED, " pending ispending draft isdraft "},
    {"active", FIELD_LIVE, " active isactive accepted isaccepted approved isapproved ispublished "},
    {"status", FIELD_STATUS, " status state visibility "},
    {"ignore", FIELD_IGNORED, ""},
    {0},
};

static const char other_labels[] =
    " account createdat date dest destination edge edges export followers follows friend friends "
    "graph id name node node1 node2 publisher receiver sender since subscriber subscription "
    "timestamp user username weight ";

const struct row_type *record_type_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(record_types); i++)
        if (strcasecmp(name, record_types[i].name) == 0)
            return &record_types[i];
    return NULL;
}

/* Words. --------------------------------------------------------------------------------------- */

/* With a space on each side. */
struct word {
    char text[36];
};

static size_t without_suffix(const char *text, size_t size, const char *suffix)
{
    size_t length = strlen(suffix);
    return size > length + 1 && memcmp(text + size - length, suffix, length) == 0 ? size - length
                                                                                  : size;
}

/* "FromNodeId", "from_user_id" and "From ID" are all "from". */
static struct word word_of(const char *name)
{
    struct word word = {" "};
    size_t size = 1;
    for (; *name != '\0' && size < sizeof word.text - 2; name++)
        if (strchr("_- ", *name) == NULL)
            word.text[size++] = (char)tolower((unsigned char)*name);
    size = without_suffix(word.text, size, "id");
    size = without_suffix(word.text, without_suffix(word.text, size, "node"), "user");
    memcpy(word.text + size, " ", 2);
    return word;
}

static bool is_among(const char *name, const char *words)
{
    return strstr(words, word_of(name).text) != NULL;
}

/* Maps. ---------------------------------------------------------------------------------------- */

/* The one of these fields that a map is for, or NULL. */
static const struct field *field_of_map(const struct field *field, const char *map)
{
    for (size_t size = strcspn(map, "="); field->name != NULL && map[size] == '='; field++)
        if (strncmp(field->name, map, size) == 0 && field->name[size] == '\0')
            return field;
    return NULL;
}

bool dialect_add_map(struct dialect *dialect, const char *map, struct error *error)
{
    bool known = field_of_map(dialect->type->fields, map) || field_of_map(common_fields, map);
    for (size_t i = 0; dialect->type == &any_record && i < ARRAY_SIZE(record_types); i++)
        known = known || field_of_map(record_types[i].fields, map);
    if (!known)
        return error_set(error, STATUS_INVALID,
                         "--map %.100s: it must be FIELD=COLUMN, with a field of a %s such as %s",
                         map, dialect->type->name, dialect->type->fields[0].name);
    dialect->maps[dialect->map_count++] = map;
    return true;
}

bool dialect_maps_column(const struct dialect *dialect, size_t index, const char *name)
{
    return strcasecmp(strchr(dialect->maps[index], '=') + 1, name) == 0;
}

/* Gives the fields of a list the columns that maps name. Returns a bit for each that has a map. */
static uint64_t apply_maps(const struct dialect *dialect, const struct field *list,
                           const char *const *names, size_t count, const struct field **fields)
{
    uint64_t mapped = 0;
    for (size_t i = 0; i < dialect->map_count; i++) {
        const struct field *field = field_of_map(list, dialect->maps[i]);
        mapped |= field != NULL ? UINT64_C(1) << (field - list) : 0;
        for (size_t column = 0; field != NULL && column < count; column++)
            if (dialect_maps_column(dialect, i, names[column]))
                fields[column] = field;
    }
    return mapped;
}

/* Matching. ------------------------------------------------------------------------------------ */

static bool is_side(const struct field *field)
{
    return strncmp(field->name, "follow", strlen("follow")) == 0;
}

/* Lower is better. Only the words for the users of a follow have an order beyond the first. */
static size_t rank_of(const struct field *field, const char *name)
{
    const char *found = strstr(field->words, word_of(name).text);
    if (found == NULL)
        return NOWHERE;
    if (is_side(field))
        return (size_t)(found - field->words);
    return strcmp(name, field->name) == 0 ? 0 : found == field->words ? 1 : 2;
}

static bool match_field(const struct field *field, const char *const *names, size_t count,
                        const struct field **fields, struct error *error)
{
    size_t best = NOWHERE;
    size_t best_rank = NOWHERE;
    size_t rival = NOWHERE;
    for (size_t column = 0; column < count; column++) {
        size_t rank = fields[column] == NULL ? rank_of(field, names[column]) : NOWHERE;
        if (rank < best_rank) {
            best = column;
            best_rank = rank;
            rival = NOWHERE;
        } else if (rank == best_rank && rank != NOWHERE && !is_side(field)) {
            rival = column;
        }
    }
    if (best != NOWHERE)
        fields[best] = field;
    return rival == NOWHERE ||
           error_set(error, STATUS_INVALID,
                     "%s could be \"%.60s\" or \"%.60s\"; say which with --map %s=COLUMN",
                     field->name, names[best], names[rival], field->name);
}

size_t columns_index(const struct field *field, const struct field *const *fields, size_t count)
{
    for (size_t column = 0; column < count; column++)
        if (fields[column] == field)
            return column;
    return NOWHERE;
}

static void match_user_as_side(const struct row_type *type, const char *const *names, size_t count,
                               const struct field **fields)
{
    for (size_t side = 0; side < 2; side++) {
        size_t other = columns_index(&type->fields[1 - side], fields, count);
        if (columns_index(&type->fields[side], fields, count) != NOWHERE || other == NOWHERE ||
            !is_among(names[other], " follower followee followed following target "))
            continue;
        for (size_t column = 0; column < count; column++)
            if (fields[column] == NULL && is_among(names[column], " user "))
                fields[column] = &type->fields[side];
    }
}

bool columns_match(const struct dialect *dialect, const struct row_type *type,
                   const char *const *names, size_t count, const struct field **fields,
                   struct error *error)
{
    for (size_t column = 0; column < count; column++)
        fields[column] = NULL;
    apply_maps(dialect, common_fields, names, count, fields);
    uint64_t mapped = apply_maps(dialect, type->fields, names, count, fields);

    bool clear = true;
    for (size_t i = 0; type->fields[i].name != NULL; i++)
        if (!(mapped >> i & 1))
            clear &= match_field(&type->fields[i], names, count, fields, error);
    if (strcmp(type->name, "follow") == 0)
        match_user_as_side(type, names, count, fields);
    for (size_t column = 0; column < count; column++)
        for (const struct field *field = common_fields; field->name != NULL; field++)
            if (fields[column] == NULL && is_among(names[column], field->words))
                fields[column] = field;
    return clear;
}

bool columns_refuse(const char *cause, const char *field, const char *const *names, size_t count,
                    struct error *error)
{
    struct buf list = {0};
    buf_add_string(&list, "");
    for (size_t i = 0; i < count && list.size < sizeof error->detail; i++)
        buf_printf(&list, "%s%s", i > 0 ? ", " : "", names[i]);
    error_format(error, STATUS_INVALID,
                 "%s; say which column is which, as in --map %s=COLUMN. It has: %.170s", cause,
                 field, list.data);
    buf_fini(&list);
    return false;
}

/* Headers. ------------------------------------------------------------------------------------- */

/* Where the first and the last required field stand. Returns how many fields there are. */
static size_t locate(const struct dialect *dialect, const struct row *header,
                     struct columns *columns)
{
    const struct row_type *type = dialect->type;
    const struct field **fields = mem_new_array(header->count, sizeof *fields);
    columns_match(dialect, type, header->fields, header->count, fields, &(struct error){0});
    *columns = (struct columns){
        columns_index(type->fields, fields, header->count),
        columns_index(type->fields + type->required - 1, fields, header->count), false};
    size_t found = 0;
    for (const struct field **at = fields; at < fields + header->count; at++) {
        found += *at != NULL;
        columns->has_liveness |=
            *at != NULL && (*at)->kind >= FIELD_ENDED && (*at)->kind != FIELD_IGNORED;
    }
    free((void *)fields);
    return found;
}

bool columns_find(const struct dialect *dialect, const struct row *header, struct columns *columns)
{
    size_t found = locate(dialect, header, columns);
    return columns->follower != NOWHERE && columns->followee != NOWHERE &&
           (found > 1 || (dialect->type == &any_record && header->count > 1));
}

bool columns_infer(const struct row *header, struct columns *columns)
{
    struct columns named;
    locate(&(struct dialect){.type = &edge_type}, header, &named);
    bool reversed = header->count == 2 && (named.follower == 1 || named.followee == 0);
    *columns = (struct columns){reversed, !reversed, named.has_liveness};
    bool numbers_rows = header->count > 2 && is_among(row_field(header, 0), "  # id index row ");
    return reversed || ((named.follower == NOWHERE || named.follower == 0) &&
                        (named.followee == NOWHERE || named.followee == 1) && !numbers_rows);
}

bool columns_is_label(const char *field)
{
    return is_among(field, edge_type.fields[0].words) ||
           is_among(field, edge_type.fields[1].words) || is_among(field, other_labels);
}
