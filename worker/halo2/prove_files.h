/* `zkrig prove`, for a halo2 key. Unlike a pool's job, it leaves the witness in its file. */
#pragma once

#include "core/sys/text.h"
#include "proofs/proving.h"

typedef struct {
    const char *const *paths; /* the key, the witness, the proof and the instances */
    zk_device_choice devices;
    zk_prove_watcher watcher;
    void (*show)(const char *text); /* is given "" before the outputs are written */
} zk_halo2_files_job;

/* Everything that can be refused at once is, before a device is opened. The outputs are as in outputs.h. */
zk_status zk_prove_halo2_files(zk_short_text *device_id, const zk_halo2_files_job *job, zk_error *err);
