#include "runtime/gpus.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/sys/clock.h"

/* Opening a card can block in the driver, which has no deadlines. It can also be slow with no fault: the
 * driver compiles the kernels for cards newer than the build, one card after another. */
#define PATIENCES_TO_ADMIT 10

/* Has its own copies, as its thread may outlive the call that started it. */
typedef struct {
    zk_gpu_card card;
    zk_gpu_request request;
    zk_host host;
    zk_device *device;
    pthread_t thread;
} admission;

static atomic_bool abandoned;

static void refuse(zk_gpu_card *card, zk_status status, const zk_error *cause)
{
    /* The device's own messages have their remedies, and name the card. */
    const char *own_message = strstr(cause->message, card->id);
    if (own_message && status != ZK_E_TIMEOUT && own_message[strlen(card->id)] == ':')
        zk_error_set(&card->unusable, status, "%s", own_message);
    else if (status == ZK_E_DEVICE || status == ZK_E_TIMEOUT)
        zk_error_set(&card->unusable, status,
                     "%s: it failed its known-answer test (%s); lower the card's clocks, and check its power "
                     "and riser",
                     card->id, cause->message);
    else
        zk_error_set(&card->unusable, status, "%s: it could not be tested: %s", card->id, cause->message);
}

static void *admit(void *argument)
{
    admission *it = argument;
    zk_error cause;
    zk_budget *host_memory = zk_device_describe(it->host.cpu)->host_memory;
    zk_status status = it->request.owns_process ? zk_gpu_forbid_spinning(&it->card, &cause) : ZK_OK;
    if (status == ZK_OK)
        status = zk_gpu_open(&it->device, &it->card, host_memory, it->request.patience, &cause);
    if (status == ZK_OK && it->request.test) status = it->request.test(it->device, &it->host, &cause);
    if (status == ZK_OK) return NULL;

    refuse(&it->card, status, &cause);
    if (status != ZK_E_TIMEOUT) zk_device_close(it->device); /* a hung one still has the test's memory */
    it->device = NULL;
    return NULL;
}

/* Gives NULL if it could not begin, with the reason in the card. */
static admission *begin(zk_gpu_card *card, const zk_gpu_request *request, const zk_host *host)
{
    zk_error cause = {ZK_E_NOMEM, "the system has no memory left"};
    admission *it = malloc(sizeof *it);
    if (it) {
        *it = (admission){.card = *card, .request = *request, .host = *host};
        if (zk_thread_start(&it->thread, "gpu-open", admit, it, &cause) == ZK_OK) return it;
    }
    refuse(card, cause.status, &cause);
    free(it);
    return NULL;
}

/* A join can wait only on the wall clock, which jumps when a rig that has just booted learns the time. */
static bool join_by(pthread_t thread, double deadline)
{
    while (zk_now() < deadline) {
        struct timespec soon;
        clock_gettime(CLOCK_REALTIME, &soon);
        soon.tv_sec++;
        if (pthread_timedjoin_np(thread, NULL, &soon) == 0) return true;
    }
    return pthread_tryjoin_np(thread, NULL) == 0;
}

/* A thread that misses the deadline keeps its admission, for good. */
static zk_device *finish(admission *it, zk_gpu_card *card, double deadline, double seconds)
{
    if (!join_by(it->thread, deadline)) {
        atomic_store(&abandoned, true);
        pthread_detach(it->thread);
        zk_error_set(&card->unusable, ZK_E_TIMEOUT,
                     "%s: it was not ready after %g s, so it seems to have hung; check its power and riser",
                     card->id, seconds);
        return NULL;
    }
    zk_device *device = it->device;
    *card = it->card;
    free(it);
    return device;
}

void zk_gpus_admit(zk_device *opened[ZK_MAX_GPUS], zk_gpu_list *list, const zk_gpu_request *request,
                   const zk_host *host)
{
    double seconds = ceil(request->seconds > 0 ? request->seconds : PATIENCES_TO_ADMIT * request->patience);
    const double deadline = zk_now() + seconds;

    admission *admissions[ZK_MAX_GPUS] = {0};
    for (size_t i = 0; i < list->count; i++)
        if ((request->wanted >> i & 1) && list->cards[i].unusable.status == ZK_OK)
            admissions[i] = begin(&list->cards[i], request, host);
    for (size_t i = 0; i < list->count; i++)
        opened[i] = admissions[i] ? finish(admissions[i], &list->cards[i], deadline, seconds) : NULL;
}

static zk_gpu_card find_again(const zk_gpu_list *list, const zk_gpu_card *known, const zk_error *absence)
{
    zk_gpu_card card = *known;
    zk_error_set(&card.unusable, ZK_E_DEVICE, "%s",
                 absence->status != ZK_OK
                     ? absence->message
                     : "the driver no longer shows it; check its power and riser, and reboot");
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->cards[i].uuid, known->uuid) != 0) continue;
        card = list->cards[i];
        const char *after_id = card.unusable.message + strlen(card.id) + strlen(": ");
        if (card.unusable.status != ZK_OK) memmove(card.unusable.message, after_id, strlen(after_id) + 1);
        memcpy(card.id, known->id, sizeof card.id);
    }
    if (card.unusable.status != ZK_OK) zk_error_context(&card.unusable, "%s", card.id);
    return card;
}

void zk_gpus_align(zk_gpu_list *list, const zk_gpu_list *earlier, const zk_error *absence)
{
    const zk_gpu_list found = *list;
    list->count = earlier->count;
    for (size_t i = 0; i < earlier->count; i++)
        list->cards[i] = find_again(&found, &earlier->cards[i], absence);
}

bool zk_gpus_left_threads_behind(void)
{
    return atomic_load(&abandoned) || zk_gpu_is_blocked();
}
