/* A modelled card and host, on which the unchanged product runs at full size in virtual time.
 *
 * No kernel runs and no byte is copied. Each operation is queued on its stream with a duration, and a thread
 * that waits for an event sleeps until the clock reaches it. The clock moves only when every thread of the
 * process is asleep, so the product's own threads and locks decide what overlaps, whatever this machine's
 * speed.
 *
 * The card starts kernels in the order in which they become ready. One keeps the next waiting for its work,
 * but not for its latency. Each way of the bus carries one copy at a time.
 *
 * The host has a core for every thread. It pays for each call to the driver and for each wake-up. It pays for
 * zk_copy_streaming at the rate of as many threads as its loop has, and for any other upload at one thread's.
 * Its other work, checks of inputs included, is free unless zk_timeline_spend charges it. */
#pragma once

#include "tests/cuda_work/duration.h"

/* Takes over the queues of the simulated card for the rest of the process. Needs the driver to be loaded, and
 * the card idle. */
void zk_timeline_start(const zk_card_model *model);

/* In seconds, as the calling thread sees it. */
double zk_timeline_now(void);

/* The calling thread computes for so long. */
void zk_timeline_spend(double seconds);

/* The seconds so far in which some kernel was running. */
double zk_timeline_busy_seconds(void);

/* When the last kernel ended, as an event would time it: the thread that waits for it wakes later. */
double zk_timeline_kernels_end(void);

/* What the kernels so far would take with no gap, latency or copy: no schedule can do with less. */
double zk_timeline_work_seconds(void);

/* Prints a line with what each kind of work has cost so far, where that is over 0.5% of the kernels' time. */
void zk_timeline_print_shares(void);
