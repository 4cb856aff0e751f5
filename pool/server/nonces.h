/* A set of nonces that peers choose. */
#pragma once

#include "core/sys/error.h"

/* All zero is an empty set, though `key` should be secret and random so that nobody can aim at one slot. */
typedef struct {
    uint64_t key;
    uint64_t *slots; /* open addressing; 0 marks a free one */
    size_t capacity; /* 0 or a power of two */
    size_t count;
    bool has_zero;
} zk_nonces;

bool zk_nonces_contain(const zk_nonces *set, uint64_t nonce);

/* Needs the nonce to be absent. Fails: ZK_E_NOMEM, with the set unchanged. */
zk_status zk_nonces_add(zk_nonces *set, uint64_t nonce, zk_error *err);

void zk_nonces_destroy(zk_nonces *set);
