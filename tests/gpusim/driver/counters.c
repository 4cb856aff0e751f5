#include "tests/gpusim/driver/counters.h"

#include "tests/gpusim/gpusim.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const names[ZK_SIM_COUNTERS] = {
    [ZK_SIM_DRIVER_CALLS] = "driver_calls",
    [ZK_SIM_VIOLATIONS] = "violations",
    [ZK_SIM_ALLOCATIONS] = "allocations",
    [ZK_SIM_PINNED_ALLOCATIONS] = "pinned_allocations",
    [ZK_SIM_LEAKS] = "leaks",
    [ZK_SIM_MEMORY_USED] = "memory_used",
    [ZK_SIM_MEMORY_PEAK] = "memory_peak",
    [ZK_SIM_SPINNING_WAITS] = "spinning_waits",
    [ZK_SIM_PAGEABLE_COPIES] = "pageable_copies",
    [ZK_SIM_BYTES_TO_DEVICE] = "bytes_to_device",
    [ZK_SIM_BYTES_TO_HOST] = "bytes_to_host",
    [ZK_SIM_BUSY_NS] = "busy_ns",
    [ZK_SIM_LAUNCHES] = "launches",
    [ZK_SIM_THREADS] = "threads",
    [ZK_SIM_MULTIPLIES] = "multiplies",
    [ZK_SIM_WARP_MULTIPLIES] = "warp_multiplies",
    [ZK_SIM_LONGEST_THREAD] = "longest_thread",
    [ZK_SIM_CRITICAL_PATH] = "critical_path",
    [ZK_SIM_BYTES_READ] = "bytes_read",
    [ZK_SIM_BYTES_WRITTEN] = "bytes_written",
    [ZK_SIM_WATCHED_LINES] = "watched_lines",
};

typedef struct {
    int card;           /* -1 for calls without a context */
    const char *kernel; /* NULL for the card itself */
    uint64_t values[ZK_SIM_COUNTERS];
} row;

static row *rows;
static size_t row_count;

static void combine(uint64_t *total, size_t counter, uint64_t amount)
{
    bool is_maximum = counter == ZK_SIM_LONGEST_THREAD || counter == ZK_SIM_MEMORY_PEAK;
    *total = is_maximum ? zk_max(*total, amount) : *total + amount;
}

void zk_sim_count(const zk_sim_card *card, const char *kernel, zk_sim_counter counter, uint64_t amount)
{
    int index = card ? (int)card->index : -1;
    size_t i = 0;
    while (i < row_count && (rows[i].card != index || rows[i].kernel != kernel)) i++;
    if (i == row_count) *ZK_SIM_APPEND(rows, row_count) = (row){.card = index, .kernel = kernel};
    combine(&rows[i].values[counter], counter, amount);
}

static row sum_rows(int device, const char *pattern)
{
    row total = {.card = device};
    for (size_t i = 0; i < row_count; i++) {
        if (device != ZK_GPUSIM_ALL_DEVICES && rows[i].card != device) continue;
        if (pattern && (!rows[i].kernel || fnmatch(pattern, rows[i].kernel, 0) != 0)) continue;
        for (size_t k = 0; k < ZK_SIM_COUNTERS; k++) combine(&total.values[k], k, rows[i].values[k]);
    }
    return total;
}

uint64_t zk_gpusim_counter(const char *name, int device, const char *kernel)
{
    size_t counter = 0;
    while (counter < ZK_SIM_COUNTERS && strcmp(names[counter], name) != 0) counter++;
    if (counter == ZK_SIM_COUNTERS) zk_sim_die("there is no counter '%s'; see tests/gpusim/README.md", name);
    pthread_mutex_lock(&zk_sim_lock);
    uint64_t value = sum_rows(device, kernel).values[counter];
    pthread_mutex_unlock(&zk_sim_lock);
    return value;
}

void zk_gpusim_reset_counters(void)
{
    pthread_mutex_lock(&zk_sim_lock);
    for (size_t i = 0; i < row_count; i++) {
        uint64_t *values = rows[i].values, used = values[ZK_SIM_MEMORY_USED];
        memset(values, 0, sizeof rows[i].values);
        values[ZK_SIM_MEMORY_USED] = values[ZK_SIM_MEMORY_PEAK] = used;
    }
    pthread_mutex_unlock(&zk_sim_lock);
}

static void print_row(zk_sim_text *text, const row *printed)
{
    const uint64_t *values = printed->values;
    zk_sim_print(text, "{\"pid\":%d", (int)getpid());
    if (printed->card >= 0) zk_sim_print(text, ",\"device\":%d", printed->card);
    if (printed->kernel) zk_sim_print(text, ",\"kernel\":\"%s\"", printed->kernel);
    for (size_t k = printed->kernel ? ZK_SIM_LAUNCHES : 0; k < ZK_SIM_COUNTERS; k++)
        zk_sim_print(text, ",\"%s\":%" PRIu64, names[k], values[k]);
    if (values[ZK_SIM_WARP_MULTIPLIES])
        zk_sim_print(text, ",\"lane_balance\":%.4f",
                     (double)values[ZK_SIM_MULTIPLIES] / (double)values[ZK_SIM_WARP_MULTIPLIES]);
    zk_sim_print(text, "}\n");
}

__attribute__((destructor)) static void write_counters(void)
{
    pthread_mutex_lock(&zk_sim_lock);
    const zk_sim_settings *settings = row_count ? zk_sim_get_settings() : NULL;
    if (settings && settings->counters_path) {
        zk_sim_text text = {0};
        for (int device = ZK_GPUSIM_ALL_DEVICES; device < (int)settings->card_count; device++) {
            row total = sum_rows(device, NULL);
            print_row(&text, &total);
        }
        for (size_t i = 0; i < row_count; i++)
            if (rows[i].kernel) print_row(&text, &rows[i]);
        zk_sim_append_file(settings->counters_path, &text);
        free(text.data);
    }
    pthread_mutex_unlock(&zk_sim_lock);
}
