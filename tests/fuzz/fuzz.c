#include "fuzz.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unictype.h>
#include <unistd.h>
#include <unistr.h>

const char *fuzz_file(const uint8_t *data, size_t size)
{
    static char path[32];
    static int fd;
    if (path[0] == '\0') {
        fd = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    }
    if (ftruncate(fd, 0) != 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
        abort();
    return path;
}

void assert_plain_text(const char *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        ucs4_t character;
        int width = u8_mbtoucr(&character, (const uint8_t *)text + at, size - at);
        assert(width > 0 && !uc_is_property_iso_control(character));
        at += (size_t)width;
    }
}

void assert_refusal(const struct error *error)
{
    assert(status_http(error->status) / 100 == 4 && error->detail[0] != '\0');
    assert_plain_text(error->detail, strlen(error->detail));
}
