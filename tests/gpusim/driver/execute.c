/* Carries out operations, and injects the faults that strike while they run. */
#include "tests/gpusim/base/faults.h"
#include "tests/gpusim/driver/counters.h"
#include "tests/gpusim/driver/queue.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* A wrong result has one bit flipped in every so many bytes, which spoils each field element. */
enum { WRONG_STRIDE = 32 };

void zk_sim_sleep(uint64_t nanoseconds)
{
    struct timespec length = {(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
    pthread_mutex_unlock(&zk_sim_lock);
    nanosleep(&length, NULL);
    pthread_mutex_lock(&zk_sim_lock);
}

static void fill_row(uint8_t *row, size_t width, uint32_t pattern)
{
    size_t done = zk_min(width, sizeof pattern);
    memcpy(row, &pattern, done);
    for (; done < width; done *= 2) memcpy(row + done, row, zk_min(done, width - done));
}

static void run_transfer(zk_sim_card *card, const zk_sim_operation *operation)
{
    const zk_sim_transfer *rows = &operation->transfer;
    uint64_t first_wrong = 0, blank = 0;
    bool is_wrong = operation->kind == ZK_SIM_DOWNLOAD &&
                    zk_sim_fault_strikes(ZK_SIM_FAULT_WRONG, (int)card->index, operation->name, &first_wrong);
    bool is_blank = operation->kind == ZK_SIM_DOWNLOAD &&
                    zk_sim_fault_strikes(ZK_SIM_FAULT_BLANK, (int)card->index, operation->name, &blank);
    pthread_mutex_unlock(&zk_sim_lock);
    for (size_t y = 0; y < rows->height; y++) {
        uint8_t *row = rows->to + y * rows->to_pitch;
        if (rows->from)
            memmove(row, rows->from + y * rows->from_pitch, rows->width);
        else
            fill_row(row, rows->width, rows->pattern);
        if (is_blank) memset(row, (uint8_t)blank, rows->width);
        for (size_t x = first_wrong; is_wrong && x < rows->width; x += WRONG_STRIDE) row[x] ^= 1;
    }
    pthread_mutex_lock(&zk_sim_lock);
    uint64_t bytes = rows->width * rows->height;
    if (operation->kind == ZK_SIM_UPLOAD) zk_sim_count(card, NULL, ZK_SIM_BYTES_TO_DEVICE, bytes);
    if (operation->kind == ZK_SIM_DOWNLOAD) zk_sim_count(card, NULL, ZK_SIM_BYTES_TO_HOST, bytes);
}

static void delay(zk_sim_operation *operation, uint64_t nanoseconds)
{
    operation->delayed_ns += nanoseconds;
    zk_sim_sleep(nanoseconds);
}

static void inject_kernel_faults(zk_sim_card *card, zk_sim_operation *operation)
{
    const char *kernel = operation->name;
    uint64_t value = 0;
    if (zk_sim_fault_strikes(ZK_SIM_FAULT_HANG, (int)card->index, kernel, &value))
        delay(operation, zk_min(value, UINT64_MAX / 1000000) * 1000000);
    if (zk_sim_fault_strikes(ZK_SIM_FAULT_STICKY, (int)card->index, kernel, &value))
        zk_sim_fail_card(card, (CUresult)value);
    if (zk_sim_fault_strikes(ZK_SIM_FAULT_STICKY_ALL, (int)card->index, kernel, &value))
        for (unsigned i = 0; i < zk_sim_get_settings()->card_count; i++)
            zk_sim_fail_card(&zk_sim_cards[i], (CUresult)value);
}

static void count_launch(const zk_sim_card *card, const char *kernel, const zk_sim_outcome *outcome)
{
    zk_sim_count(card, kernel, ZK_SIM_LAUNCHES, 1);
    zk_sim_count(card, kernel, ZK_SIM_THREADS, outcome->threads);
    zk_sim_count(card, kernel, ZK_SIM_MULTIPLIES, outcome->multiplies);
    zk_sim_count(card, kernel, ZK_SIM_WARP_MULTIPLIES, outcome->warp_multiplies);
    zk_sim_count(card, kernel, ZK_SIM_LONGEST_THREAD, outcome->longest_thread);
    zk_sim_count(card, kernel, ZK_SIM_CRITICAL_PATH, outcome->longest_thread);
    zk_sim_count(card, kernel, ZK_SIM_BYTES_READ, outcome->bytes_read);
    zk_sim_count(card, kernel, ZK_SIM_BYTES_WRITTEN, outcome->bytes_written);
    zk_sim_count(card, kernel, ZK_SIM_WATCHED_LINES, outcome->watched_lines);
}

static bool run_kernel(zk_sim_card *card, zk_sim_operation *operation)
{
    if (!operation->grid) {
        inject_kernel_faults(card, operation);
        if (card->error) return true;
        operation->grid = zk_sim_grid_new(&operation->launch);
    }
    pthread_mutex_unlock(&zk_sim_lock);
    const zk_sim_outcome *outcome = zk_sim_grid_advance(operation->grid);
    pthread_mutex_lock(&zk_sim_lock);
    if (!outcome) return false;

    count_launch(card, operation->name, outcome);
    if (outcome->error) {
        zk_sim_report("error: device %u, seed %" PRIu64 ": %s", card->index, zk_sim_get_settings()->seed,
                      outcome->message.data);
        zk_sim_count(card, NULL, ZK_SIM_VIOLATIONS, 1);
        zk_sim_fail_card(card, (CUresult)outcome->error);
    } else if (card->settings->delay_ns) {
        delay(operation, card->settings->delay_ns);
    }
    return true;
}

bool zk_sim_execute(zk_sim_card *card, zk_sim_operation *operation)
{
    if (operation->kind == ZK_SIM_RECORD || operation->kind == ZK_SIM_WAIT) return true;
    if (operation->kind == ZK_SIM_CALLBACK) {
        pthread_mutex_unlock(&zk_sim_lock);
        operation->callback(operation->callback_data);
        pthread_mutex_lock(&zk_sim_lock);
        return true;
    }
    uint64_t start = zk_sim_now_ns();
    bool is_finished = true;
    if (operation->kind == ZK_SIM_KERNEL)
        is_finished = run_kernel(card, operation);
    else
        run_transfer(card, operation);
    zk_sim_count(card, NULL, ZK_SIM_BUSY_NS, zk_sim_now_ns() - start);
    return is_finished;
}
