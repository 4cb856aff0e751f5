/* The input is one line. It is read or refused with a printable message, and a message of the extension that
 * was read can be written as a line that reads as the same. */
#include "pool/stratum.h"

#include <string.h>

#include "tests/fuzz/fuzz.h"

/* Gives NULL for the other messages, and for one that escaping has made too long. */
static char *write_again(const zk_message *message)
{
    switch (message->kind) {
    case ZK_MESSAGE_OFFER:
        return zk_write_offer(1, message->offer);
    case ZK_MESSAGE_HEARTBEAT:
        return zk_write_heartbeat(1, &message->heartbeat);
    case ZK_MESSAGE_RESULT:
        return zk_write_result(1, &message->result);
    case ZK_MESSAGE_FAIL:
        return zk_write_fail(1, &message->failure);
    case ZK_MESSAGE_LEASE:
        return zk_write_lease(&message->lease);
    case ZK_MESSAGE_CANCEL:
        return zk_write_cancel(message->withdrawal.lease, message->withdrawal.reason);
    case ZK_MESSAGE_RECALL:
        return zk_write_recall(message->withdrawal.lease);
    case ZK_MESSAGE_BENCH:
    case ZK_MESSAGE_STRIKE:
        return zk_write_bench(&message->benching);
    case ZK_MESSAGE_CREDIT:
        return zk_write_credit(&message->credit);
    case ZK_MESSAGE_FORGET:
        return zk_write_forget(message->forgotten);
    default:
        return NULL;
    }
}

static void check_round_trip(const zk_message *message)
{
    char *first = write_again(message);
    if (!first) return;
    zk_message again;
    REQUIRE(strchr(first, '\n') == first + strlen(first) - 1);
    REQUIRE(zk_message_read(&again, first, strlen(first) - 1, NULL) == ZK_OK);
    char *second = write_again(&again);
    REQUIRE(second && strcmp(first, second) == 0);
    zk_message_release(&again);
    free(second);
    free(first);
}

static bool accepted_or_explained(zk_status status, zk_error *err)
{
    for (const char *at = err->message; status != ZK_OK && *at; at++) REQUIRE((unsigned char)*at >= ' ');
    return accepted(status, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    zk_error err = {0};
    zk_message message;
    zk_subscription subscription;
    if (!accepted_or_explained(zk_message_read(&message, (const char *)data, size, &err), &err)) return 0;
    zk_message_name(&message);
    if (message.kind == ZK_MESSAGE_SUBSCRIBE && zk_agent_takes_jobs(message.agent))
        REQUIRE(strstr(message.agent, ZK_JOBS_AGENT_WORD));
    if (message.kind == ZK_MESSAGE_REPLY)
        accepted_or_explained(zk_subscription_read(&subscription, message.reply.result, &err), &err);
    check_round_trip(&message);
    zk_message_release(&message);
    return 0;
}
