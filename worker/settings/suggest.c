#include "worker/settings/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define LEAST_PREFIX 3

const char *zk_likely_word(const char *word, const char *const *candidates, size_t count)
{
    const char *nearest = zk_nearest_word(word, candidates, count);
    for (size_t i = 0; i < count && !nearest; i++) {
        size_t shorter = zk_min(strlen(word), strlen(candidates[i]));
        if (shorter >= LEAST_PREFIX && strncasecmp(word, candidates[i], shorter) == 0)
            nearest = candidates[i];
    }
    return nearest;
}

zk_short_text zk_leading_name(const char *text)
{
    size_t length = 0;
    while (text[length] && !strchr(":=", text[length]) && !isspace((unsigned char)text[length])) length++;
    return zk_excerpt(text, length);
}

void zk_list_add(zk_word_list *list, const char *item)
{
    size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "", item);
}
