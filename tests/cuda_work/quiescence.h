/* Tells when a process can do nothing more until something wakes it. */
#pragma once

/* Returns after a moment at which every other thread was asleep. */
void zk_await_quiescence(void);
