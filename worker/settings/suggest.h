/* Help with a name that was misspelt or cut short. */
#pragma once

#include "core/sys/text.h"

/* Words with commas between, with room for all the commands. */
typedef struct {
    char text[192];
} zk_word_list;

/* The candidate that was most likely meant, or NULL. */
const char *zk_likely_word(const char *word, const char *const *candidates, size_t count);

/* The name at the start of the text, without whatever follows it: that may be a password. */
zk_short_text zk_leading_name(const char *text);

/* Adds an item to a list that is separated by commas. */
void zk_list_add(zk_word_list *list, const char *item);
