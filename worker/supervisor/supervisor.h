/* zkrig run. A CUDA error lasts as long as its process, so the work is done by a child that can be replaced.
 * The supervisor never opens the driver. It keeps the totals, the log, the table and the API. */
#pragma once

#include "worker/settings/settings.h"

/* Works until it is asked to stop. Needs a process with one thread.
 * Fails:  if the first worker cannot work, or once every device is out. */
zk_status zk_supervise(const zk_settings *settings, zk_error *err);
