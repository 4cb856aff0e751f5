/* The speed of a card's link to the host, as Linux reports it. */
#pragma once

/* Takes the card's folder, /sys/bus/pci/devices/ADDRESS, and gives the bytes a second that cross the
 * narrowest link on the way to it. Gives 0 if the folder is not an NVIDIA card's or says nothing, as under
 * WSL. */
double zk_pcie_bandwidth(const char *folder);
