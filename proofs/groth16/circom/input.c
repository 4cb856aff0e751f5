#include "proofs/groth16/circom/input.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/json_stream.h"
#include "core/sys/text.h"
#include "proofs/groth16/circom/number.h"

#define MAX_NAME_BYTES 1024
#define KEPT_NAMES 32 /* of those that were given, to say where a nameless signal is missing */

/* An open bracket. */
typedef struct {
    bool is_array;
    uint64_t index;     /* of an array's present item */
    size_t name_length; /* before the bracket */
    size_t bus_length;  /* for an object: with its indices, and so before its members' names */
    bool has_buses;     /* the object's present member does */
} level;

typedef struct {
    const zk_circom_interface *interface;
    zk_circom_input_store *store;
    void *context;
    const zk_modulus *field;
    uint8_t *is_given; /* a bit for each input value */

    level levels[ZK_JSON_MAX_DEPTH];
    unsigned depth;
    enum { BETWEEN_STRINGS, IN_NAME, IN_VALUE } place;
    bool wants_name;
    char name[MAX_NAME_BYTES + 1]; /* qualified */
    size_t name_length;
    zk_quoted_number number;

    const zk_circom_signal *signal; /* of the present member, from its first number on */
    uint64_t count;                 /* of its numbers so far */
    struct {
        uint32_t end;
        zk_short_text name;
    } kept[KEPT_NAMES];
    unsigned kept_count;
} reader;

static zk_short_text name_of(const reader *self)
{
    return zk_excerpt(self->name, self->name_length);
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static bool is_given(const reader *self, uint32_t index)
{
    return self->is_given[index / 8] >> index % 8 & 1;
}

/* Signals */

static zk_status refuse_name(reader *self, zk_error *err)
{
    const zk_circom_interface *interface = self->interface;
    const char *nearest = NULL;
    self->name[self->name_length] = '\0';
    for (uint32_t i = 0; i < interface->signal_count && !nearest; i++)
        if (interface->signals[i].name)
            nearest = zk_nearest_word(self->name, (const char *const *)&interface->signals[i].name, 1);
    if (nearest)
        return zk_fail(err, ZK_E_INPUT, "the circuit has no input signal \"%s\": did you mean \"%s\"?",
                       name_of(self).text, zk_excerpt(nearest, strlen(nearest)).text);
    return zk_fail(
        err, ZK_E_INPUT,
        "the circuit has no input signal \"%s\": check the name, and that the input is this circuit's",
        name_of(self).text);
}

/* The innermost one, which is around any arrays. */
static level *open_object(reader *self)
{
    level *object = &self->levels[self->depth - 1];
    while (object->is_array) object--;
    return object;
}

static zk_status refuse_mixture(const reader *self, zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "signal \"%s\" has both numbers and objects, expected one kind",
                   name_of(self).text);
}

static zk_status take_value(reader *self, const zk_scalar *value, zk_error *err)
{
    if (open_object(self)->has_buses) return refuse_mixture(self, err);
    if (!self->signal) self->signal = zk_circom_signal_named(self->interface, self->name, self->name_length);
    if (!self->signal) return refuse_name(self, err);
    if (self->count++ >= self->signal->count) return ZK_OK; /* it is refused once they are counted */
    const uint32_t index = self->signal->first + (uint32_t)self->count - 1;
    if (is_given(self, index))
        return zk_fail(err, ZK_E_INPUT, "signal \"%s\" is given twice, perhaps once as a part of its bus",
                       name_of(self).text);
    self->is_given[index / 8] |= (uint8_t)(1U << index % 8);
    self->store(self->context, index, value);
    return ZK_OK;
}

static zk_status end_member(reader *self, zk_error *err)
{
    level *object = open_object(self);
    /* Arrays with nothing in them are right for a signal of no values, which a generator need not list. */
    const zk_circom_signal *signal = self->signal;
    if (!signal && !object->has_buses && self->name_length > object->bus_length)
        signal = zk_circom_signal_named(self->interface, self->name, self->name_length);
    if (signal && self->count != signal->count)
        return zk_fail(err, ZK_E_INPUT,
                       "signal \"%s\" has %" PRIu64 " value%s, but the circuit takes %" PRIu32,
                       name_of(self).text, self->count, plural(self->count), signal->count);
    if (signal && signal->count > 0 && self->kept_count < KEPT_NAMES) {
        self->kept[self->kept_count].end = signal->first + signal->count;
        self->kept[self->kept_count++].name = name_of(self);
    }
    self->signal = NULL;
    self->count = 0;
    self->name_length = object->bus_length;
    object->has_buses = false;
    return ZK_OK;
}

/* The largest signal that starts there and was left out whole, or else any that holds the value. */
static const zk_circom_signal *missing_at(const reader *self, uint32_t first)
{
    const zk_circom_interface *interface = self->interface;
    uint32_t gap = 0;
    while (first + gap < interface->inputs && !is_given(self, first + gap)) gap++;
    const zk_circom_signal *whole = NULL, *holder = NULL;
    for (uint32_t i = 0; i < interface->signal_count; i++) {
        const zk_circom_signal *signal = &interface->signals[i];
        if (first < signal->first || first - signal->first >= signal->count) continue;
        holder = signal;
        if (signal->first == first && signal->count <= gap && (!whole || signal->count > whole->count))
            whole = signal;
    }
    return whole ? whole : holder;
}

static zk_status check_all_given(const reader *self, zk_error *err)
{
    uint32_t first = 0;
    while (first < self->interface->inputs && is_given(self, first)) first++;
    if (first == self->interface->inputs) return ZK_OK;
    const zk_circom_signal *signal = missing_at(self, first);
    const uint32_t count = signal ? signal->count : 1;
    if (signal && signal->name)
        return zk_fail(err, ZK_E_INPUT, "signal \"%s\" is missing: it takes %" PRIu32 " value%s",
                       zk_excerpt(signal->name, strlen(signal->name)).text, count, plural(count));

    char place[sizeof(zk_short_text) + 32];
    snprintf(place, sizeof place, "at value %" PRIu32, first + 1);
    if (first == 0) strcpy(place, "first");
    for (unsigned i = 0; i < self->kept_count; i++)
        if (self->kept[i].end == first)
            snprintf(place, sizeof place, "after \"%s\"", self->kept[i].name.text);
    return zk_fail(err, ZK_E_INPUT,
                   "a signal of %" PRIu32
                   " value%s is missing: it comes %s among the main component's inputs, "
                   "with the public ones first (the generator does not keep its name)",
                   count, plural(count), place);
}

/* Tokens */

static zk_status extend_name(reader *self, const char *text, size_t length, zk_error *err)
{
    if (length > MAX_NAME_BYTES - self->name_length)
        return zk_fail(err, ZK_E_INPUT, "a signal's name is longer than the limit of %d bytes",
                       MAX_NAME_BYTES);
    memcpy(self->name + self->name_length, text, length);
    self->name_length += length;
    return ZK_OK;
}

/* No name or number has a character beyond ASCII, so those become one that none has either. */
static char unescape(const char *escape)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (escape[1] != 'u') return meanings[strchr(letters, escape[1]) - letters];
    uint8_t unit[2] = {0};
    if (zk_hex_decode(unit, sizeof unit, escape + 2, 4, NULL) != ZK_OK || unit[0] || unit[1] >= 0x80)
        return '?';
    return (char)unit[1];
}

static zk_status take_in_string(reader *self, const char *text, size_t length, zk_error *err)
{
    if (*text == '"') {
        const bool is_name = self->place == IN_NAME;
        self->place = BETWEEN_STRINGS;
        zk_scalar value;
        if (is_name) return ZK_OK;
        if (zk_quoted_number_value(&value, &self->number)) return take_value(self, &value, err);
        return zk_fail(
            err, ZK_E_INPUT,
            "signal \"%s\" has a string that is no integer: write decimal digits, or 0x and hex digits",
            name_of(self).text);
    }
    char character;
    if (*text == '\\') {
        character = unescape(text);
        text = &character;
        length = 1;
    }
    if (self->place == IN_NAME) return extend_name(self, text, length, err);
    for (size_t i = 0; i < length; i++) zk_quoted_number_add(&self->number, text[i]);
    return ZK_OK;
}

/* A bus in arrays has their indices in its name. */
static zk_status open_bus(reader *self, zk_error *err)
{
    level *const bus = &self->levels[self->depth];
    *bus = (level){.name_length = self->name_length};
    zk_status status = ZK_OK;
    if (self->depth > 0) {
        if (self->signal) return refuse_mixture(self, err);
        level *outer = open_object(self);
        outer->has_buses = true;
        for (const level *array = outer + 1; array < bus && status == ZK_OK; array++) {
            char index[sizeof "[18446744073709551615]"];
            status = extend_name(self, index, (size_t)sprintf(index, "[%" PRIu64 "]", array->index), err);
        }
        if (status == ZK_OK) status = extend_name(self, ".", 1, err);
    }
    bus->bus_length = self->name_length;
    self->depth++;
    self->wants_name = true;
    return status;
}

static zk_status take_bare(reader *self, const char *text, size_t length, zk_error *err)
{
    if (*text == 'n')
        return zk_fail(err, ZK_E_INPUT, "signal \"%s\" has null, expected an integer", name_of(self).text);
    zk_scalar value = {{*text == 't'}};
    const zk_status status =
        *text == 't' || *text == 'f' ? ZK_OK : zk_bare_number_value(&value, self->field, text, length, err);
    if (status != ZK_OK) zk_error_context(err, "signal \"%s\"", name_of(self).text);
    return status == ZK_OK ? take_value(self, &value, err) : status;
}

static zk_status take_token(void *context, const char *text, size_t length, zk_error *err)
{
    reader *self = context;
    if (self->place != BETWEEN_STRINGS) return take_in_string(self, text, length, err);
    zk_status status = ZK_OK;
    switch (*text) {
    case '{':
        return open_bus(self, err);
    case '[':
        self->levels[self->depth++] = (level){.is_array = true};
        return ZK_OK;
    case ']':
        self->depth--;
        return ZK_OK;
    case ':':
        return ZK_OK;
    case '}':
        status = end_member(self, err);
        self->name_length = self->levels[--self->depth].name_length;
        self->wants_name = false;
        return status;
    case ',':
        self->levels[self->depth - 1].index++;
        self->wants_name = !self->levels[self->depth - 1].is_array;
        return self->wants_name ? end_member(self, err) : ZK_OK;
    case '"':
        self->place = self->wants_name ? IN_NAME : IN_VALUE;
        self->wants_name = false;
        self->number = (zk_quoted_number){.field = self->field};
        return ZK_OK;
    default:
        return take_bare(self, text, length, err);
    }
}

zk_status zk_circom_input_read(const zk_source *input, const zk_circom_interface *interface,
                               zk_circom_input_store *store, void *context, zk_error *err)
{
    reader self = {interface, store, context, zk_scalar_field_of(interface->curve),
                   .is_given = calloc(interface->inputs / 8 + 1, 1)};
    zk_status status = self.is_given ? zk_json_walk(input, take_token, &self, err)
                                     : zk_fail(err, ZK_E_NOMEM, "no memory to read the input");
    if (status == ZK_OK) status = check_all_given(&self, err);
    free(self.is_given);
    explicit_bzero(&self, sizeof self);
    return status;
}
