#include "feedctl/import/line_spool.h"

enum {
    HEADER_SIZE = 2 * sizeof(int64_t)
};

bool line_spool_add(struct line_spool *lines, const struct line *line, int64_t tag,
                    struct error *error)
{
    lines->count++;
    lines->record.size = 0;
    buf_add_be64(&lines->record, line->number);
    buf_add_be64(&lines->record, tag);
    buf_add(&lines->record, line->text, line->size);
    return spool_add(&lines->spool, lines->record.data, lines->record.size, error);
}

bool line_spool_take(struct line_spool *lines, struct line *line, int64_t *tag, struct error *error)
{
    if (lines->taken++ == 0) {
        if (!spool_flush(&lines->spool, error))
            return false;
        lines->reader = spool_reader(&lines->spool, 0, lines->spool.size);
    }
    struct record record;
    if (!spool_read(&lines->reader, &record, error))
        return false;
    *line =
        (struct line){be64_load(record.data), record.data + HEADER_SIZE, record.size - HEADER_SIZE};
    *tag = be64_load(record.data + sizeof(int64_t));
    return true;
}

void line_spool_fini(struct line_spool *lines)
{
    spool_reader_fini(&lines->reader);
    spool_fini(&lines->spool);
    buf_fini(&lines->record);
}
