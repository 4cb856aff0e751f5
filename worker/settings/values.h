/* The kinds of value that settings have, each with the type of its field. */
#pragma once

#include "worker/settings/table.h"

extern const zk_value_type zk_value_switch;      /* bool */
extern const zk_value_type zk_value_count;       /* uint64_t */
extern const zk_value_type zk_value_integer;     /* int64_t, from -most to most */
extern const zk_value_type zk_value_degree;      /* uint64_t */
extern const zk_value_type zk_value_bytes;       /* uint64_t */
extern const zk_value_type zk_value_seconds;     /* double */
extern const zk_value_type zk_value_choice;      /* unsigned, the place of a word in the choices */
extern const zk_value_type zk_value_per_gpu;     /* zk_per_gpu */
extern const zk_value_type zk_value_pool_url;    /* zk_endpoint */
extern const zk_value_type zk_value_listen;      /* zk_endpoint */
extern const zk_value_type zk_value_fingerprint; /* zk_fingerprint */
extern const zk_value_type zk_value_proxy;       /* zk_proxy */
extern const zk_value_type zk_value_address;     /* const char *, as are the rest */
extern const zk_value_type zk_value_user;
extern const zk_value_type zk_value_name;
extern const zk_value_type zk_value_principal;
extern const zk_value_type zk_value_owners;
extern const zk_value_type zk_value_host;
extern const zk_value_type zk_value_secret;
extern const zk_value_type zk_value_token;
extern const zk_value_type zk_value_api_url;
extern const zk_value_type zk_value_devices;
extern const zk_value_type zk_value_cpu_tier;
extern const zk_value_type zk_value_path;
extern const zk_value_type zk_value_folder;
extern const zk_value_type zk_value_mirror_url;
