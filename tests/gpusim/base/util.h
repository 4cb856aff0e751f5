/* Memory, text, random numbers and reports. The simulator links nothing of the product, so that a
 * fault there cannot hide itself. */
#pragma once

#include "core/sys/compiler.h"

#include <stdarg.h>

/* Zeroed memory. These end the process when the host runs out: that is no fault to simulate. */
void *zk_sim_alloc(size_t count, size_t size);
char *zk_sim_copy_text(const char *text, size_t length);

/* Returns the array, moved if need be, with a zeroed element at index `count`. The array must be
 * NULL or come from this function. */
void *zk_sim_grow(void *array, size_t count, size_t size);

/* Appends a zeroed element and gives its address, which holds until the next append. */
#define ZK_SIM_APPEND(array, count) \
    ((array) = zk_sim_grow((array), (count), sizeof *(array)), &(array)[(count)++])

/* A growing string. `data` is NULL until the first print, and is the owner's to free. */
typedef struct {
    char *data;
    size_t length, capacity;
} zk_sim_text;

void zk_sim_print(zk_sim_text *text, const char *format, ...) ZK_PRINTF(2, 3);
void zk_sim_vprint(zk_sim_text *text, const char *format, va_list arguments) ZK_PRINTF(2, 0);
bool zk_sim_starts_with(const char *text, const char *prefix);

/* Writes one line, "gpusim: ...", to stderr. */
void zk_sim_report(const char *format, ...) ZK_PRINTF(1, 2);

/* Reports a mistake in how the simulator was set up and ends the process with status 70. */
_Noreturn void zk_sim_die(const char *format, ...) ZK_PRINTF(1, 2);

/* Appends to a file in one write, so that processes may share it. */
void zk_sim_append_file(const char *path, const zk_sim_text *text);

/* CLOCK_MONOTONIC. */
uint64_t zk_sim_now_ns(void);

/* SplitMix64: any state is a good seed. */
static inline uint64_t zk_sim_random(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

static inline uint64_t zk_sim_random_below(uint64_t *state, uint64_t bound)
{
    return (uint64_t)((unsigned __int128)zk_sim_random(state) * bound >> 64);
}

/* Fills memory with random bytes, at the speed of memcpy. */
void zk_sim_fill_junk(void *memory, size_t size, uint64_t *random);
