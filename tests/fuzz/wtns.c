/* The same bytes are read from memory and from a pipe. Where both are accepted, they give the same values. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "core/algebra/words.h"
#include "proofs/groth16/wtns.h"
#include "tests/fuzz/fuzz.h"

/* Gives NULL for a witness that is refused. */
static zk_wtns *hold_from_pipe(const uint8_t *data, size_t size, zk_budget *budget)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0 && write(ends[1], data, size) == (ssize_t)size && close(ends[1]) == 0);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    zk_error err = {0};
    zk_wtns *wtns;
    bool is_open = accepted(zk_wtns_open(&wtns, path, &err), &err);
    close(ends[0]);
    if (!is_open) return NULL;
    zk_status status = zk_wtns_hold(wtns, budget, &err);
    if (status != ZK_E_NOMEM && accepted(status, &err)) return wtns;
    zk_wtns_close(wtns);
    return NULL;
}

static void read_from_memory(const zk_wtns *wtns, size_t size, const zk_wtns *piped)
{
    zk_error err = {0};
    uint64_t count = zk_wtns_count(wtns);
    REQUIRE(count > 0 && count * sizeof(zk_scalar) < size);
    zk_scalar *values = malloc(count * sizeof *values);
    if (accepted(zk_wtns_read(values, wtns, 0, count, &err), &err)) {
        REQUIRE(values[0].word[0] == 1);
        for (uint64_t i = 0; i < count; i++)
            REQUIRE(zk_words_less(values[i].word, zk_field_of(zk_wtns_curve(wtns)->fr)->p, ZK_SCALAR_WORDS));
        REQUIRE(!piped || zk_wtns_count(piped) == count);
        for (uint64_t i = 0; piped && i < count; i++) {
            zk_scalar held;
            REQUIRE(zk_wtns_read(&held, piped, i, 1, &err) == ZK_OK);
            REQUIRE(memcmp(&held, &values[i], sizeof held) == 0);
        }
    } else {
        REQUIRE(!piped);
    }
    free(values);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    zk_budget budget = {.limit = 1 << 20};
    zk_wtns *piped = size <= PIPE_BUF ? hold_from_pipe(data, size, &budget) : NULL;
    zk_error err = {0};
    zk_wtns *wtns;
    if (accepted(zk_wtns_open_memory(&wtns, data, size, &err), &err)) read_from_memory(wtns, size, piped);
    zk_wtns_close(wtns);
    zk_wtns_close(piped);
    REQUIRE(budget.used == 0);
    return 0;
}
