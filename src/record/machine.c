#include "record/machine.h"

#include <string.h>

#include "base/number.h"
#include "record/fields.h"

static const struct field CEILING_FIELDS[] = {
    NUMBER_FIELD(struct ceiling, rate),         NUMBER_FIELD(struct ceiling, limit),
    NUMBER_FIELD(struct ceiling, spread),       NUMBER_FIELD(struct ceiling, clock_hz),
    NUMBER_FIELD(struct ceiling, sm_hz),        NUMBER_FIELD(struct ceiling, per_clock_sm),
    NUMBER_FIELD(struct ceiling, sustained),    NUMBER_FIELD(struct ceiling, sustained_sm_hz),
    NUMBER_FIELD(struct ceiling, work),         FLAG_FIELD(struct ceiling, lower_bound),
    STRING_FIELD(struct ceiling, config),       STRING_FIELD(struct ceiling, failure),
    STRING_FIELD(struct ceiling, doubt),        STRINGS_FIELD(struct ceiling, throttle),
    NUMBER_FIELD(struct ceiling, library_rate), NUMBER_FIELD(struct ceiling, limit_uncertainty),
    NUMBERS_FIELD(struct ceiling, samples),     {0},
};

static const struct field CONDITION_FIELDS[] = {
    STRING_FIELD(struct conditions, date),
    STRING_FIELD(struct conditions, driver),
    STRING_FIELD(struct conditions, cuda),
    STRING_FIELD(struct conditions, ecc),
    STRING_FIELD(struct conditions, mig),
    NUMBER_FIELD(struct conditions, sm_max_hz),
    NUMBER_FIELD(struct conditions, memory_hz),
    NUMBER_FIELD(struct conditions, memory_max_hz),
    NUMBER_FIELD(struct conditions, power_limit_w),
    NUMBER_FIELD(struct conditions, power_default_w),
    NUMBER_FIELD(struct conditions, temperature_c),
    NUMBER_FIELD(struct conditions, other_processes),
    NUMBER_FIELD(struct conditions, free_bytes),
    STRINGS_FIELD(struct conditions, throttle),
    {0},
};

static const struct field MACHINE_FIELDS[] = {
    NUMBER_FIELD(struct machine, launch_floor_s),
    STRINGS_FIELD(struct machine, warnings),
    {0},
};

struct ceiling ceiling_unknown(void)
{
    struct ceiling ceiling;
    fields_from_json(CEILING_FIELDS, NULL, &ceiling, NULL);
    return ceiling;
}

double ceiling_share(const struct ceiling *ceiling)
{
    return ratio(ceiling->rate, ceiling->limit);
}

double ceiling_time_s(const struct ceiling *ceiling)
{
    return ratio(ceiling->work, ceiling->rate);
}

const char *throttle_label(const char *id)
{
    static const char *const LABELS[][2] = {
        {"application_clocks", "the application clocks"},
        {"power_cap", "the power limit"},
        {"hardware_slowdown", "a hardware slowdown"},
        {"sync_boost", "boosting in step with other GPUs"},
        {"thermal", "heat"},
        {"hardware_thermal", "overheating"},
        {"power_brake", "the power supply's brake"},
        {"display_clocks", "the display clocks"},
    };
    for (size_t i = 0; i < COUNT_OF(LABELS); i++)
        if (strcmp(LABELS[i][0], id) == 0)
            return LABELS[i][1];
    return id;
}

struct machine *machine_new(struct arena *arena)
{
    struct machine *machine = ARENA_NEW(arena, struct machine, 1);
    machine->gpu = gpu_identity_unknown();
    fields_from_json(MACHINE_FIELDS, NULL, machine, arena);
    fields_from_json(CONDITION_FIELDS, NULL, &machine->conditions, arena);
    for (size_t i = 0; i < CEILING_COUNT; i++)
        machine->ceilings[i] = ceiling_unknown();
    return machine;
}

const struct study *machine_study(const struct machine *machine, const char *id)
{
    for (size_t i = 0; i < machine->studies.count; i++)
        if (strcmp(machine->studies.items[i].id, id) == 0)
            return &machine->studies.items[i];
    return NULL;
}

json_t *machine_to_json(const struct machine *machine)
{
    json_t *document = json_new_document(MACHINE_FORMAT, MACHINE_VERSION);
    json_t *ceilings = json_object(), *studies = json_object();
    for (size_t i = 0; i < CEILING_COUNT; i++) {
        const struct ceiling *ceiling = &machine->ceilings[i];
        if (!known(ceiling->rate) && !ceiling->failure)
            continue;
        json_t *object = fields_to_json(CEILING_FIELDS, ceiling);
        json_put_string(object, "unit", unit_symbol(CEILINGS[i].unit));
        json_object_set_new(ceilings, CEILINGS[i].id, object);
    }
    for (size_t i = 0; i < machine->studies.count; i++)
        json_object_set_new(studies, machine->studies.items[i].id,
                            study_to_json(&machine->studies.items[i]));
    json_object_set_new(document, "gpu", gpu_identity_to_json(&machine->gpu));
    json_object_set_new(document, "conditions",
                        fields_to_json(CONDITION_FIELDS, &machine->conditions));
    json_object_set_new(document, "ceilings", ceilings);
    json_object_set_new(document, "studies", studies);
    json_object_update_new(document, fields_to_json(MACHINE_FIELDS, machine));
    return document;
}

static bool damaged(const char *path, const char *part, const char *key, struct error *error)
{
    return FAIL(error, STATUS_BAD_INPUT,
                "%s: the record is damaged: \"%s%s%s\" is missing or has an impossible value.\n"
                "Restore it from a copy, or run `headroom measure -o FILE` again.",
                path, part, key ? "." : "", key ? key : "");
}

static bool read_fields(const struct field *fields, const json_t *object, void *record,
                        const char *part, const char *path, struct arena *arena,
                        struct error *error)
{
    const char *key = fields_mistyped(fields, object);
    if (key || (object && !json_is_null(object) && !json_is_object(object)))
        return damaged(path, part, key, error);
    fields_from_json(fields, object, record, arena);
    return true;
}

static bool read_ceilings(const json_t *ceilings, const char *path, struct machine *machine,
                          struct arena *arena, struct error *error)
{
    if (!json_is_object(ceilings))
        return damaged(path, "ceilings", NULL, error);
    for (size_t i = 0; i < CEILING_COUNT; i++) {
        struct ceiling *ceiling = &machine->ceilings[i];
        if (!read_fields(CEILING_FIELDS, json_object_get(ceilings, CEILINGS[i].id), ceiling,
                         CEILINGS[i].id, path, arena, error))
            return false;
        if (ceiling->rate <= 0)
            return damaged(path, CEILINGS[i].id, "rate", error);
        ceiling->per_clock_sm =
            or_else(ceiling->per_clock_sm, ratio(ceiling->rate, ceiling->sm_hz * machine->gpu.sms));
    }
    return true;
}

bool machine_from_json(const json_t *document, const char *path, struct machine **machine,
                       struct arena *arena, struct error *error)
{
    if (!json_check_document(document, MACHINE_FORMAT, MACHINE_VERSION, path, error))
        return false;
    struct machine *read = machine_new(arena);
    read->gpu = gpu_identity_from_json(json_object_get(document, "gpu"), arena);
    if (!read->gpu.name)
        return damaged(path, "gpu", "name", error);
    if (!read_fields(MACHINE_FIELDS, document, read, "record", path, arena, error) ||
        !read_fields(CONDITION_FIELDS, json_object_get(document, "conditions"), &read->conditions,
                     "conditions", path, arena, error) ||
        !read_ceilings(json_object_get(document, "ceilings"), path, read, arena, error))
        return false;
    const char *id = NULL;
    json_t *study = NULL;
    json_object_foreach(json_object_get(document, "studies"), id, study)
    {
        if (!study_from_json(arena_strdup(arena, id), study, LIST_ADD(arena, read->studies), arena))
            return damaged(path, "studies", id, error);
    }
    *machine = read;
    return true;
}

static size_t line_of(const char *bytes, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += bytes[i] == '\n';
    return line;
}

bool machines_parse(const char *bytes, size_t size_bytes, const char *path, machine_list *machines,
                    struct arena *arena, struct error *error)
{
    size_t offset = 0, count_before = machines->count;
    while (offset < size_bytes) {
        if (bytes[offset] != '{') { /* a blank line, or a job's log around the record */
            size_t step = bytes[offset] && strchr(" \t\r\n", bytes[offset]) ? 1 : 0;
            const char *end = step ? NULL : memchr(bytes + offset, '\n', size_bytes - offset);
            offset = step ? offset + 1 : end ? (size_t)(end - bytes) : size_bytes;
            continue;
        }
        json_error_t fault;
        json_t *document =
            json_loadb(bytes + offset, size_bytes - offset, JSON_DISABLE_EOF_CHECK, &fault);
        if (!document)
            return FAIL(error, STATUS_BAD_INPUT,
                        "%s:%zu: the record is damaged or cut off: %s.\n"
                        "Restore it from a copy, or run `headroom measure -o FILE` again.",
                        path,
                        line_of(bytes, offset) + (size_t)(fault.line > 0 ? fault.line - 1 : 0),
                        fault.text);
        struct machine *machine = NULL;
        bool ok = machine_from_json(document, path, &machine, arena, error);
        json_decref(document);
        if (!ok)
            return false;
        *LIST_ADD(arena, *machines) = machine;
        offset += (size_t)fault.position;
    }
    return machines->count > count_before ||
           FAIL(error, STATUS_BAD_INPUT,
                "%s: %s.\nGive a file from `headroom measure -o FILE`; a profile goes to `headroom "
                "explain`.",
                path, size_bytes ? "this is not a machine record" : "the file is empty");
}

bool machine_has_results(const struct machine *machine)
{
    bool any = false;
    for (size_t i = 0; i < CEILING_COUNT; i++)
        any |= known(machine->ceilings[i].rate);
    for (size_t i = 0; i < machine->studies.count; i++)
        any |= !machine->studies.items[i].failure;
    return any;
}
