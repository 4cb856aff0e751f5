#include "lib/gpus.h"

#include <string.h>

#include "lib/selftest.h"

typedef struct {
    zk_gpu_card *card;
    const zk_gpu_request *request;
    const zk_host *host;
    zk_device *device;
    pthread_t thread;
    bool has_thread;
} admission;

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
    zk_budget *host_memory = zk_device_describe(it->host->cpu)->host_memory;
    zk_status status = zk_gpu_open(&it->device, it->card, host_memory, it->request->patience, &cause);
    if (status == ZK_OK && !it->request->untested) status = zk_selftest(it->device, it->host, &cause);
    if (status == ZK_OK) return NULL;

    refuse(it->card, status, &cause);
    if (status != ZK_E_TIMEOUT) zk_device_close(it->device); /* a hung one still has the test's memory */
    it->device = NULL;
    return NULL;
}

void zk_gpus_admit(zk_device *opened[ZK_MAX_GPUS], zk_gpu_list *list, const zk_gpu_request *request,
                   const zk_host *host)
{
    admission admissions[ZK_MAX_GPUS];
    for (size_t i = 0; i < list->count; i++) {
        admission *it = &admissions[i];
        *it = (admission){.card = &list->cards[i], .request = request, .host = host};
        if (!(request->wanted >> i & 1) || it->card->unusable.status != ZK_OK) continue;
        it->has_thread = zk_thread_start(&it->thread, "gpu-open", admit, it, NULL) == ZK_OK;
        if (!it->has_thread) admit(it);
    }
    for (size_t i = 0; i < list->count; i++) {
        if (admissions[i].has_thread) pthread_join(admissions[i].thread, NULL);
        opened[i] = admissions[i].device;
    }
}
