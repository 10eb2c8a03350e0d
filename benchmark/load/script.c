#include "script.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/mem.h"

static struct line split(const char *text)
{
    char *rest = mem_copy(text, strcspn(text, "\n"));
    struct line line;
    line.path = strsep(&rest, "\t");
    line.token = strsep(&rest, "\t");
    line.body = strsep(&rest, "\t");
    line.watcher = strsep(&rest, "\t");
    return line;
}

void script_load(struct script *script, const char *path)
{
    FILE *file = fopen(path, "r");
    if (file == NULL)
        err(1, "%s", path);
    char *text = NULL;
    size_t size = 0;
    for (size_t capacity = 0; getline(&text, &size, file) > 0; script->count++) {
        if (script->count == capacity) {
            capacity = 2 * capacity + 1;
            script->lines = mem_resize(script->lines, capacity, sizeof *script->lines);
        }
        script->lines[script->count] = split(text);
        if (script->lines[script->count].token == NULL)
            errx(1, "%s: line %zu has no token", path, script->count + 1);
    }
    free(text);
    fclose(file);
}

void script_fini(struct script *script)
{
    for (size_t i = 0; i < script->count; i++)
        free(script->lines[i].path);
    free(script->lines);
}
