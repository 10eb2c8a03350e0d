/* The requests to send: a file with one a line, its fields apart by tabs. */
#pragma once

#include <stddef.h>

struct line {
    char *path; /* owns the memory of all four */
    char *token;
    char *body;    /* NULL for a GET; a new post is a POST, and all else a PUT */
    char *watcher; /* for a post that is timed until it shows: the token of a follower */
};

/* Zero is an empty script. */
struct script {
    struct line *lines;
    size_t count;
};

/* Ends the process if the file is not a script. */
void script_load(struct script *script, const char *path);
void script_fini(struct script *script);
