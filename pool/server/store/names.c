#include "pool/server/store/names.h"

#include <stdio.h>

#include "core/sys/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* It must not look like a flag. */
static bool is_principal(const char *name, size_t length)
{
    return length > 0 && length < ZK_PRINCIPAL_SIZE && strspn(name, NAME_CHARACTERS) == length &&
           *name != '.' && *name != '-';
}

static zk_status check_principal(const char *name, size_t length, const char *what, zk_error *err)
{
    if (is_principal(name, length)) return ZK_OK;
    return zk_fail(
        err, ZK_E_INPUT,
        "%s is \"%s\": expected 1 to %d letters, digits, dots, hyphens and underscores, and no dot or "
        "hyphen first",
        what, zk_excerpt(name, length).text, ZK_PRINCIPAL_SIZE - 1);
}

zk_status zk_principal_check(const char *name, const char *what, zk_error *err)
{
    return check_principal(name, strlen(name), what, err);
}

zk_status zk_owners_parse(char out[ZK_OWNERS_SIZE], const char *text, zk_error *err)
{
    size_t used = 0;
    *out = '\0';
    /* A list of blanks may be a script's mistake, and must not open a client's witnesses to all. */
    for (bool has_more = *text; has_more; has_more = *text++) {
        text += strspn(text, " ");
        const size_t span = strcspn(text, ",");
        size_t length = span;
        while (length > 0 && text[length - 1] == ' ') length--;
        if (check_principal(text, length, "an owner's name", err) != ZK_OK) return ZK_E_INPUT;
        used +=
            (size_t)snprintf(out + used, ZK_OWNERS_SIZE - used, "%s%.*s", used ? "," : "", (int)length, text);
        if (used >= ZK_OWNERS_SIZE)
            return zk_fail(err, ZK_E_INPUT, "the list of owners is over its limit of %d bytes",
                           ZK_OWNERS_SIZE - 1);
        text += span;
    }
    return ZK_OK;
}

bool zk_is_listed(const char *name, const char *list)
{
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(name) && memcmp(list, name, length) == 0) return true;
    }
    return false;
}

bool zk_owners_include(const char *owners, const char *owner)
{
    return !*owners || zk_is_listed(owner, owners);
}

bool zk_is_circuit_name(const char *name)
{
    const size_t length = strspn(name, NAME_CHARACTERS);
    return length > 0 && length <= ZK_MAX_CIRCUIT_NAME && name[length] == '\0' && name[0] != '.';
}

bool zk_is_full_circuit_name(const char *name)
{
    const char *own = zk_circuit_own_name(name);
    return zk_is_circuit_name(own) && (own == name || is_principal(name, (size_t)(own - name) - 1));
}

zk_circuit_name zk_circuit_full_name(const char *client, const char *name)
{
    zk_circuit_name out;
    const bool has_prefix = !zk_is_default_principal(client);
    snprintf(out.text, sizeof out.text, "%s%s%s", has_prefix ? client : "", has_prefix ? "/" : "", name);
    return out;
}

zk_principal zk_circuit_client(const char *full_name)
{
    zk_principal out = {ZK_DEFAULT_PRINCIPAL};
    const char *slash = strchr(full_name, '/');
    if (slash) snprintf(out.text, sizeof out.text, "%.*s", (int)(slash - full_name), full_name);
    return out;
}

const char *zk_circuit_own_name(const char *full_name)
{
    const char *slash = strchr(full_name, '/');
    return slash ? slash + 1 : full_name;
}
