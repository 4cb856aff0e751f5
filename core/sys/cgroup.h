/* The limits that Linux puts on this process through control groups, version 1 or 2 or both.
 *
 * `root` goes before every path that is read, /proc included: "" for the running system. A limit is the
 * tightest from the process's own group up to the highest that is visible. What cannot be read sets none. */
#pragma once

#include <stdint.h>

#define ZK_NO_LIMIT UINT64_MAX

/* The CPU quota, rounded up to whole CPUs. */
uint64_t zk_cgroup_cpus(const char *root);

/* The bytes that may still be taken. Page cache, which the kernel drops on demand, does not count as use. */
uint64_t zk_cgroup_memory_left(const char *root);

/* The same for the whole machine, without swap: MemAvailable in /proc/meminfo. */
uint64_t zk_system_memory_left(const char *root);
