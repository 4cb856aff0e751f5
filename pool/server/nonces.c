#include "pool/server/nonces.h"

#include <stdlib.h>

#define LEAST_CAPACITY 1024

/* SplitMix64's finaliser. */
static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

/* The slot that holds the nonce, or the free one where it belongs. */
static uint64_t *slot_for(const zk_nonces *set, uint64_t nonce)
{
    size_t mask = set->capacity - 1;
    size_t index = mix(nonce ^ set->key) & mask;
    while (set->slots[index] != 0 && set->slots[index] != nonce) index = (index + 1) & mask;
    return &set->slots[index];
}

static zk_status grow(zk_nonces *set, zk_error *err)
{
    size_t capacity = zk_max(2 * set->capacity, LEAST_CAPACITY);
    uint64_t *slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return zk_fail(err, ZK_E_NOMEM, "the set of used nonces needs %zu bytes", capacity * sizeof *slots);
    zk_nonces old = *set;
    set->slots = slots;
    set->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i] != 0) *slot_for(set, old.slots[i]) = old.slots[i];
    free(old.slots);
    return ZK_OK;
}

bool zk_nonces_contain(const zk_nonces *set, uint64_t nonce)
{
    if (nonce == 0) return set->has_zero;
    return set->capacity > 0 && *slot_for(set, nonce) == nonce;
}

zk_status zk_nonces_add(zk_nonces *set, uint64_t nonce, zk_error *err)
{
    if (set->count >= set->capacity / 4 * 3 && grow(set, err) != ZK_OK) return ZK_E_NOMEM;
    if (nonce == 0)
        set->has_zero = true;
    else
        *slot_for(set, nonce) = nonce;
    set->count++;
    return ZK_OK;
}

void zk_nonces_destroy(zk_nonces *set)
{
    free(set->slots);
    *set = (zk_nonces){0};
}
