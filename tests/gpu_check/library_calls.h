/* Times libzkrig's calls on BN254 as a user makes them, from ordinary memory and back to it. */
#pragma once

/* Prints a row for each call and size up to 2^log_n, on the first GPU. Gives the program's exit status. */
int zk_time_library_calls(unsigned log_n);
