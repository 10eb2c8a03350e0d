#include "base/words.h"

#include <ctype.h>
#include <string.h>
#include <unistr.h>

#define SEPARATORS ", \t\r\n\"'"

bool words_next(const struct words *words, struct word *word)
{
    word->text = word->text == NULL ? words->text : word->text + word->size;
    word->text += *word->text == ',';
    word->size = strcspn(word->text, ",");
    return word->size > 0;
}

int words_find(const struct words *words, struct word word)
{
    struct word each = {0};
    for (int index = 0; words_next(words, &each); index++)
        if (each.size == word.size && memcmp(each.text, word.text, word.size) == 0)
            return index;
    return -1;
}

static bool is_word(struct word word)
{
    const uint8_t *bytes = (const uint8_t *)word.text;
    for (size_t i = 0; i < word.size; i++)
        if (bytes[i] < 0x80 && !isalnum(bytes[i]) && strchr("_-+", bytes[i]) == NULL)
            return false;
    return u8_check(bytes, word.size) == NULL;
}

bool words_parse(const char *name, const char *text, struct words *words, struct error *error)
{
    struct words read = {0};
    size_t size = 0;
    size_t count = 0;
    for (struct word word; *(text += strspn(text, SEPARATORS)) != '\0'; text += word.size) {
        word = (struct word){text, strcspn(text, SEPARATORS)};
        if (!is_word(word))
            return error_set(error, STATUS_INVALID,
                             "%s: a word has letters, digits, emoji, \"_\", \"-\" and \"+\"", name);
        if (words_find(&read, word) >= 0)
            continue;
        if (++count > WORDS_MAX || size + 1 + word.size >= sizeof read.text)
            return error_set(error, STATUS_INVALID, "%s: the limit is %d words in %d bytes", name,
                             WORDS_MAX, WORDS_SIZE - 1);
        if (size > 0)
            read.text[size++] = ',';
        memcpy(read.text + size, word.text, word.size);
        size += word.size;
    }
    *words = read;
    return true;
}
