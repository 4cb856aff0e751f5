/* Data that stays on a device between tasks, such as a proving key. The executor frees it when a task needs
 * the room: first what is expendable, and then what was used longest ago. It is held only by running tasks.
 */
#pragma once

#include "runtime/executor.h"

typedef struct zk_resident zk_resident;

/* The start of a larger struct. Set the first part, and zero the rest. */
struct zk_resident {
    const void *owner;  /* NULL for one that goes with its last holder */
    bool is_expendable; /* it only makes things faster; an owner may have one of each kind on a device */
    uint64_t bytes;     /* of the device's budget */
    void (*destroy)(zk_resident *resident);

    size_t device;
    unsigned holders;
    TAILQ_ENTRY(zk_resident) link;
};

/* Hands it to the executor, and holds it. Comes before its memory is allocated. */
void zk_resident_add(zk_executor *executor, size_t device, zk_resident *resident);

/* Gives it held, or NULL if it is not there. */
zk_resident *zk_resident_find(zk_executor *executor, size_t device, const void *owner, bool is_expendable);

/* Only a hint, as it may go at any time. */
bool zk_resident_exists(zk_executor *executor, size_t device, const void *owner, bool is_expendable);

/* With `discards`, nobody finds it again. NULL is allowed. */
void zk_resident_release(zk_executor *executor, zk_resident *resident, bool discards);

/* Discards all that an owner has, none of which may be held. */
void zk_residents_discard(zk_executor *executor, const void *owner);
