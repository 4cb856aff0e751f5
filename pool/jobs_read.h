/* The readers of the extension's parameters, for stratum_read.c. Each is given an object, ignores members
 * that it does not know, and fails with ZK_E_INPUT or ZK_E_NOMEM. */
#pragma once

#include "pool/stratum.h"

zk_status zk_read_offer(zk_message *message, json_object *params, zk_error *err);
zk_status zk_read_heartbeat(zk_message *message, json_object *params, zk_error *err);
zk_status zk_read_result(zk_message *message, json_object *params, zk_error *err);
zk_status zk_read_fail(zk_message *message, json_object *params, zk_error *err);
zk_status zk_read_lease(zk_message *message, json_object *params, zk_error *err);
zk_status zk_read_cancel(zk_message *message, json_object *params, zk_error *err);
zk_status zk_read_recall(zk_message *message, json_object *params, zk_error *err);
zk_status zk_read_bench(zk_message *message, json_object *params, zk_error *err);
zk_status zk_read_strike(zk_message *message, json_object *params, zk_error *err);
zk_status zk_read_credit(zk_message *message, json_object *params, zk_error *err);
zk_status zk_read_forget(zk_message *message, json_object *params, zk_error *err);

zk_status zk_read_terms(zk_jobs_terms *out, json_object *terms, zk_error *err);
