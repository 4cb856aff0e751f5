/* Files that belong together, and appear whole and all together or not at all.
 *
 * A file is replaced by renaming, through any links and with its permissions kept. What cannot be replaced is
 * written in place, and cannot be taken back: a device, a pipe, "-" or a path that stands for a descriptor,
 * a file that is mounted by itself, one in a folder that takes no new files, and another user's in a sticky
 * folder. Nothing is synced to disk, which would take longer than a small proof. */
#pragma once

#include "core/sys/file.h"

typedef struct {
    const char *path;   /* as the user gave it */
    const char *text;   /* the caller's, to be set before writing */
    size_t binary_size; /* if it is not 0, `text` is so many bytes of any kind */

    /* The rest is private. */
    enum { ZK_OUTPUT_REPLACED, ZK_OUTPUT_OVERWRITTEN, ZK_OUTPUT_STREAMED } way;
    char target[PATH_MAX]; /* with links followed, unless it is streamed */
    char draft[ZK_DRAFT_PATH_SIZE], backup[ZK_DRAFT_PATH_SIZE + 4];
} zk_output;

/* Finds out, before the work, how each will be written and whether it can be. Changes no file.
 * Fails:  ZK_E_SYSTEM; ZK_E_INPUT if one is the same file as an input or as another output. */
zk_status zk_outputs_check(zk_output *outputs, size_t count, const char *const *inputs, size_t input_count,
                           zk_error *err);

/* Streams go first, in order. Signals then wait until the files are in place.
 * Needs:  outputs that have passed their check.
 * Fails:  ZK_E_SYSTEM; files that were to be replaced are then as they were. */
zk_status zk_outputs_write(zk_output *outputs, size_t count, zk_error *err);
