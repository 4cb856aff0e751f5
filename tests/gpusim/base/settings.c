#include "tests/gpusim/base/settings.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static zk_sim_settings settings;

static const char *variable_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

/* Reads a card's entry in a list like "8G,512M", whose last entry also serves the cards after it. */
static double number_for_card(const char *name, const char *fallback, unsigned card, double most)
{
    const char *list = variable_or(name, fallback), *entry = list;
    for (; card > 0 && strchr(entry, ','); card--) entry = strchr(entry, ',') + 1;
    char *end = NULL;
    double value = strtod(entry, &end);
    bool is_number = end != entry;
    const char *units = "KMG", *unit = *end ? strchr(units, *end) : NULL;
    if (unit) {
        value *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
        end++;
    }
    if (!is_number || (*end && *end != ',') || !(value >= 0 && value <= most))
        zk_sim_die("%s is '%s'; expected a number from 0 to %.0f", name, list, most);
    return value;
}

/* A version like 8.6, as 86. */
static unsigned tenths(double version)
{
    return (unsigned)(100 * version + 1) / 10;
}

static zk_sim_uuid make_uuid(const char *prefix, uint64_t random)
{
    zk_sim_uuid uuid;
    char *text = stpcpy(uuid.text, prefix);
    for (size_t i = 0; i < sizeof uuid.bytes; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        uuid.bytes[i] = (uint8_t)zk_sim_random(&random);
        text += sprintf(text, starts_group ? "-%02x" : "%02x", uuid.bytes[i]);
    }
    return uuid;
}

static void read_card(zk_sim_card_settings *card, unsigned index)
{
    card->capability = tenths(number_for_card("GPUSIM_CAPABILITY", "8.6", index, 30));
    card->sm_count = (unsigned)number_for_card("GPUSIM_SMS", "4", index, 1024);
    card->shared_memory = (unsigned)number_for_card("GPUSIM_SHARED", "0", index, 256 << 10);
    card->memory = (uint64_t)number_for_card("GPUSIM_MEMORY", "8G", index, 200.0 * (1 << 30));
    card->delay_ns = (uint64_t)(1e6 * number_for_card("GPUSIM_DELAY_MS", "0", index, 1e6));
    card->is_integrated = number_for_card("GPUSIM_INTEGRATED", "0", index, 1) > 0;
    card->is_instance = index < settings.instance_count;

    const unsigned whole = card->is_instance ? 0 : index;
    card->pci_bus = 1 + 3 * whole;
    card->card_uuid = make_uuid("GPU", whole);
    card->uuid = card->is_instance ? make_uuid("MIG", ZK_SIM_MAX_CARDS + index) : card->card_uuid;
}

static void read_driver(void)
{
    const char *driver = variable_or("GPUSIM_DRIVER", "");
    settings.driver_is_stub = strcmp(driver, "stub") == 0;
    settings.driver_is_mismatched = strcmp(driver, "mismatch") == 0;
    unsigned version = 130;
    if (*driver && !settings.driver_is_stub && !settings.driver_is_mismatched)
        version = tenths(number_for_card("GPUSIM_DRIVER", "", 0, 99));
    settings.driver_version = version / 10 * 1000 + version % 10 * 10;
}

static char *path_in(const char *name)
{
    const char *path = variable_or(name, NULL);
    return path ? zk_sim_copy_text(path, strlen(path)) : NULL;
}

static void read_settings(void)
{
    settings.card_count = (unsigned)number_for_card("GPUSIM_DEVICES", "1", 0, ZK_SIM_MAX_CARDS);
    settings.instance_count = (unsigned)number_for_card("GPUSIM_MIG", "0", 0, settings.card_count);
    for (unsigned i = 0; i < settings.card_count; i++) read_card(&settings.cards[i], i);
    read_driver();

    const char *seed = variable_or("GPUSIM_SEED", "1"), *order = variable_or("GPUSIM_STREAM_ORDER", "random");
    char *end = NULL;
    settings.seed = strtoull(seed, &end, 0);
    if (*end) zk_sim_die("GPUSIM_SEED is '%s'; expected an integer", seed);
    settings.streams_in_order = strcmp(order, "oldest") == 0;
    if (!settings.streams_in_order && strcmp(order, "random") != 0)
        zk_sim_die("GPUSIM_STREAM_ORDER is '%s'; expected random or oldest", order);
    settings.counters_path = path_in("GPUSIM_COUNTERS");
    settings.trace_path = path_in("GPUSIM_TRACE");
}

const zk_sim_settings *zk_sim_get_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &settings;
}

int zk_sim_card_at(const char *pci_id)
{
    char *end = NULL;
    if (strtoul(pci_id, &end, 16) != 0 || *end != ':') return -1;
    unsigned long bus = strtoul(end + 1, &end, 16);
    if (strcmp(end, ":00.0") != 0 && strcmp(end, ":00") != 0) return -1;
    for (unsigned i = 0; i < zk_sim_get_settings()->card_count; i++)
        if (settings.cards[i].pci_bus == bus) return (int)i;
    return -1;
}
