/* Reads an edge list, "follower followee" a line, in the forms that people have. Pure. */
#pragma once

#include "feedctl/import/line.h"

/* Where the results go, in the order of the lines. What is passed lasts for the call. */
struct edge_sink {
    /* Both are valid user ids. These two return false, with an error, to end the reading. */
    bool (*follow)(void *context, const char *follower, const char *followee, struct error *error);
    bool (*bad_line)(void *context, int64_t line, const struct error *cause, struct error *error);
    /* A line that was passed over on evidence, rather than by its form. */
    void (*note)(void *context, int64_t line, const char *text);
    void *context;
};

struct edges;

struct edges *edges_new(struct edge_sink sink);
void edges_free(struct edges *edges);

/*
 * Takes the next line, and then the end of the file. The first lines are held back until they show
 * the layout. After a failure, only edges_free() may be called.
 */
bool edges_add(struct edges *edges, const struct line *line, struct error *error);
bool edges_end(struct edges *edges, struct error *error);
