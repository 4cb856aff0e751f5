/* Finds the files of Aleo's setup, for setup.c. */
#pragma once

#include "proofs/aleo/setup.h"

typedef enum { ZK_ALEO_FILE_POWERS, ZK_ALEO_FILE_BETA_H, ZK_ALEO_FILES } zk_aleo_file;

/* The contents of every file, each checked against its SHA-256. */
typedef struct {
    uint8_t *data[ZK_ALEO_FILES];
    zk_budget *budget;
} zk_aleo_setup_files;

/* Fails as zk_aleo_setup_load does, and then holds nothing. */
zk_status zk_aleo_setup_files_get(zk_aleo_setup_files *out, const zk_aleo_setup_source *source,
                                  zk_budget *budget, zk_error *err);

void zk_aleo_setup_files_release(zk_aleo_setup_files *files);
