/* The three places that settings come from. Each only collects text; settings.c then parses what won. */
#pragma once

#include "worker/settings/table.h"

/* A later one beats an earlier one. */
typedef enum { ZK_FROM_DEFAULT, ZK_FROM_FILE, ZK_FROM_ENVIRONMENT, ZK_FROM_FLAG } zk_origin;

struct zk_given {
    char *text; /* NULL for the default */
    zk_origin origin;
    size_t line; /* in the file */
};

/* Keeps a copy of the text, unless the setting is not the command's or already has one from a stronger
 * origin. Spaces around anything but a secret are dropped. */
zk_status zk_settings_offer(zk_settings *settings, const zk_setting *setting, const char *text,
                            zk_origin origin, size_t line, zk_error *err);

/* The text in force, whether given or the default. NULL if there is none, or it is "auto". */
const char *zk_settings_text(const zk_settings *settings, zk_setting_id id);

/* Also sets the command and the workload. */
zk_status zk_settings_read_flags(zk_settings *settings, const char *const *arguments, zk_error *err);

/* Logs a warning for each ZKRIG_ variable that means nothing. */
zk_status zk_settings_read_environment(zk_settings *settings, const char *const *environment, zk_error *err);

zk_status zk_settings_read_file(zk_settings *settings, const char *path, zk_error *err);
