/* What the witness generators of all proof systems have in common. A generator turns a client's input into a
 * witness, on the CPU. */
#pragma once

#include "runtime/executor.h"

#define ZK_GENERATOR_FORMAT_SIZE 17
#define ZK_MAX_GENERATOR_FORMATS 8

typedef struct {
    zk_executor *executor;    /* for its host's threads and budget; it outlives the generator */
    const char *cache_folder; /* keeps compiled code from one process to the next; NULL for none */
    const char *cache_label;  /* under which discard_compiled finds that code: up to 64 hex digits, or NULL */
    double seconds;           /* that one witness may compute for */
    uint64_t memory;          /* that one witness may work in, besides its own values */
    bool is_for_one_witness;
} zk_generator_settings;

/* A witness in the format of a file, charged to the host's budget. All zero is none. */
typedef struct {
    void *data;
    uint64_t bytes;
    zk_budget *budget;
} zk_generated_witness;
