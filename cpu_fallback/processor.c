#include "cpu_fallback/processor.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "cpu_fallback/kernels.h"

#if defined(__x86_64__)
/* The compiler's checks of vector features include the operating system's support. */
static bool has_ifma(void)
{
    return __builtin_cpu_supports("avx512ifma") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("bmi2");
}

static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}
#endif

/* The tier, if this processor can run it. */
typedef struct {
    const char *name, *needs;
    const zk_cpu_tier *tier;
} choice;

enum { IFMA, ADX, PORTABLE, CHOICES };

static choice choice_at(size_t index)
{
    choice choices[CHOICES] = {
        [IFMA] = {"ifma", "AVX-512 IFMA", NULL},
        [ADX] = {"adx", "AVX2 and BMI2", NULL},
        [PORTABLE] = {"portable", NULL, &zk_tier_portable},
    };
#if defined(__x86_64__)
    if (has_ifma()) choices[IFMA].tier = &zk_tier_ifma;
    if (has_avx2()) choices[ADX].tier = &zk_tier_adx;
#endif
    return choices[index];
}

const zk_cpu_tier *zk_cpu_usable_tier(size_t index)
{
    for (size_t i = 0; i < CHOICES; i++) {
        const zk_cpu_tier *tier = choice_at(i).tier;
        if (tier && index-- == 0) return tier;
    }
    return NULL;
}

zk_status zk_cpu_tier_named(const zk_cpu_tier **out, const char *name, zk_error *err)
{
    *out = NULL;
    for (size_t i = 0; i < CHOICES; i++) {
        choice found = choice_at(i);
        if (strcmp(name, found.name) != 0) continue;
        *out = found.tier;
        if (found.tier) return ZK_OK;
        return zk_fail(err, ZK_E_SETTING,
                       "the %s tier needs %s, which this processor lacks; its best tier is %s", name,
                       found.needs, zk_cpu_usable_tier(0)->name);
    }
    return zk_fail(err, ZK_E_SETTING, "there is no CPU tier '%s': use ifma, adx or portable", name);
}

const char *zk_cpu_tier_name(const zk_cpu_tier *tier)
{
    return tier->name;
}

void zk_processor_name(char *out, size_t size)
{
    char brand[49] = "";
#if defined(__x86_64__)
    for (size_t i = 0; i < 3; i++) {
        unsigned part[4];
        if (__get_cpuid(0x80000002 + (unsigned)i, &part[0], &part[1], &part[2], &part[3]))
            memcpy(brand + i * sizeof part, part, sizeof part);
    }
#endif
    const char *name = brand + strspn(brand, " ");
    size_t length = strlen(name);
    while (length > 0 && name[length - 1] == ' ') length--;

    struct utsname system;
    if (length == 0 && uname(&system) == 0) {
        name = system.machine;
        length = strlen(name);
    }
    snprintf(out, size, "%.*s", (int)length, name);
}
