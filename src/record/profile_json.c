#include <string.h>

#include "base/file.h"
#include "base/number.h"
#include "record/evidence_json.h"
#include "record/fields.h"
#include "record/profile.h"

static const struct field COLLECTION_FIELDS[] = {
    STRING_FIELD(struct collection, tool),
    STRING_FIELD(struct collection, form),
    STRING_FIELD(struct collection, command),
    STRING_FIELD(struct collection, clock_control),
    STRING_FIELD(struct collection, cache_control),
    STRING_FIELD(struct collection, replay_mode),
    STRING_FIELD(struct collection, host),
    NUMBER_FIELD(struct collection, rank),
    NUMBER_FIELD(struct collection, steps),
    NUMBER_FIELD(struct collection, step_s),
    NUMBER_FIELD(struct collection, step_host_s),
    FLAG_FIELD(struct collection, in_process),
    {0},
};

static const struct field LAUNCH_FIELDS[] = {
    STRING_FIELD(struct launch, name),   STRING_FIELD(struct launch, range),
    NUMBER_FIELD(struct launch, id),     NUMBER_FIELD(struct launch, process),
    NUMBER_FIELD(struct launch, stream), NUMBER_FIELD(struct launch, start_s),
    NUMBER_FIELD(struct launch, weight), {0},
};

static const struct field SOURCE_TEXT_FIELDS[] = {
    STRING_FIELD(struct source_text, file),
    NUMBER_FIELD(struct source_text, line),
    STRING_FIELD(struct source_text, text),
    {0},
};

static const struct field COPY_FIELDS[] = {
    NUMBER_FIELD(struct copy, size_bytes),
    NUMBER_FIELD(struct copy, start_s),
    NUMBER_FIELD(struct copy, time_s),
    NUMBER_FIELD(struct copy, stream),
    FLAG_FIELD(struct copy, pageable),
    STRING_FIELD(struct copy, range),
    {0},
};

static json_t *launch_to_json(const struct launch *launch)
{
    json_t *object = fields_to_json(LAUNCH_FIELDS, launch);
    json_put_number(object, "gpu", launch->gpu);
    json_object_set_new(object, "grid", json_of_numbers(launch->grid, 3));
    json_object_set_new(object, "block", json_of_numbers(launch->block, 3));
    json_put_metrics(object, launch->packed);
    json_object_set_new(object, "lines", source_lines_to_json(launch->lines));
    if (launch->sources)
        json_object_set_new(object, "sources", evidence_sources_to_json(launch->sources));
    if (launch->look)
        json_put_number(object, "look", (double)launch->look->index);
    return object;
}

static void put_evidence(json_t *document, const struct profile *profile)
{
    json_t *looks = json_array(), *courses = json_array(), *texts = json_array();
    for (size_t i = 0; i < profile->looks.count; i++)
        json_array_append_new(looks, close_look_to_json(profile->looks.items[i]));
    for (size_t i = 0; i < profile->courses.count; i++) {
        json_t *course = course_to_json(&profile->courses.items[i]);
        json_put_number(course, "gpu", profile->courses.items[i].gpu);
        json_array_append_new(courses, course);
    }
    for (size_t i = 0; i < profile->source_text.count; i++)
        json_array_append_new(texts,
                              fields_to_json(SOURCE_TEXT_FIELDS, &profile->source_text.items[i]));
    json_object_set_new(document, "looks", looks);
    json_object_set_new(document, "courses", courses);
    json_object_set_new(document, "source_text", texts);
}

json_t *profile_to_json(const struct profile *profile)
{
    json_t *document = json_new_document(PROFILE_FORMAT, PROFILE_VERSION);
    json_t *gpus = json_array(), *launches = json_array(), *copies = json_array();
    for (size_t i = 0; i < profile->gpus.count; i++)
        json_array_append_new(gpus, gpu_identity_to_json(&profile->gpus.items[i]));
    for (size_t i = 0; i < profile->launches.count; i++)
        json_array_append_new(launches, launch_to_json(&profile->launches.items[i]));
    for (size_t i = 0; i < profile->copies.count; i++) {
        const struct copy *copy = &profile->copies.items[i];
        json_t *object = fields_to_json(COPY_FIELDS, copy);
        json_put_string(object, "kind", COPY_KIND_IDS[copy->kind]);
        json_put_number(object, "gpu", copy->gpu);
        if (copy->weight != 1)
            json_put_number(object, "weight", copy->weight);
        json_array_append_new(copies, object);
    }
    json_object_set_new(document, "collection",
                        fields_to_json(COLLECTION_FIELDS, &profile->collection));
    json_object_set_new(document, "gpus", gpus);
    json_object_set_new(document, "launches", launches);
    json_object_set_new(document, "copies", copies);
    put_evidence(document, profile);
    json_object_set_new(document, "warnings",
                        json_of_strings(profile->warnings.items, profile->warnings.count));
    return document;
}

/* As a tree, a launch takes several times the room of its text. So each is made and dropped in
 * turn. */
bool profile_save(const struct profile *profile, const char *path, struct error *error)
{
    struct profile rest = *profile;
    rest.launches.count = 0;
    json_t *document = profile_to_json(&rest);
    json_object_del(document, "launches");
    struct text line = {0};
    json_add(&line, document);
    json_decref(document);
    line.length--; /* its closing brace */
    text_add(&line, ",\"launches\":[");
    for (size_t i = 0; i < profile->launches.count; i++) {
        json_t *launch = launch_to_json(&profile->launches.items[i]);
        text_add(&line, i ? "," : "");
        json_add(&line, launch);
        json_decref(launch);
    }
    text_add(&line, "]}\n");
    bool saved = file_write(path, line.bytes, line.length, error);
    text_free(&line);
    return saved;
}

/* Each reader below gives the first key that is wrong, or NULL. An id that a later release added is
 * passed over. */

static void read_sizes(const json_t *array, double sizes[3])
{
    for (size_t i = 0; i < 3; i++) {
        double size = json_number_value(json_array_get(array, i));
        sizes[i] = size > 0 ? size : UNKNOWN;
    }
}

static const char *read_gpu_index(const json_t *object, const struct profile *profile,
                                  uint32_t *gpu)
{
    double index = json_get_number(object, "gpu");
    if (!(index >= 0 && index < (double)profile->gpus.count))
        return "gpu";
    *gpu = (uint32_t)index;
    return NULL;
}

static const char *read_launch(struct arena *arena, const json_t *object, struct profile *profile)
{
    struct launch *launch = profile_add_launch(arena, profile, "", 0);
    fields_from_json(LAUNCH_FIELDS, object, launch, arena);
    launch->weight = or_else(launch->weight, 1);
    read_sizes(json_object_get(object, "grid"), launch->grid);
    read_sizes(json_object_get(object, "block"), launch->block);
    launch->lines = source_lines_from_json(json_object_get(object, "lines"), arena);
    launch->sources = evidence_sources_from_json(json_object_get(object, "sources"));
    double look = json_get_number(object, "look");
    if (look < 0 || look >= (double)profile->looks.count)
        return "look";
    launch->look = known(look) ? profile->looks.items[(size_t)look] : NULL;
    if (!launch->name || launch->weight <= 0)
        return launch->name ? "weight" : "name";
    const char *wrong = fields_mistyped(LAUNCH_FIELDS, object);
    wrong = wrong ? wrong : read_gpu_index(object, profile, &launch->gpu);
    return wrong ? wrong : json_get_metrics(object, &launch->packed, arena);
}

static const char *read_copy(struct arena *arena, const json_t *object, struct profile *profile)
{
    struct copy *copy = profile_add_copy(arena, profile, COPY_OTHER, 0);
    fields_from_json(COPY_FIELDS, object, copy, arena);
    const char *id = json_string_value(json_object_get(object, "kind"));
    for (enum copy_kind kind = 0; id && kind < COPY_KINDS; kind++)
        copy->kind = strcmp(id, COPY_KIND_IDS[kind]) == 0 ? kind : copy->kind;
    copy->weight = or_else(json_get_number(object, "weight"), 1);
    if (copy->weight <= 0)
        return "weight";
    const char *wrong = fields_mistyped(COPY_FIELDS, object);
    return wrong ? wrong : read_gpu_index(object, profile, &copy->gpu);
}

static const char *read_gpu(struct arena *arena, const json_t *object, struct profile *profile)
{
    *LIST_ADD(arena, profile->gpus) = gpu_identity_from_json(object, arena);
    return json_is_object(object) ? NULL : "name";
}

static const char *read_look(struct arena *arena, const json_t *object, struct profile *profile)
{
    return close_look_from_json(object, profile_add_look(arena, profile), arena);
}

static const char *read_course(struct arena *arena, const json_t *object, struct profile *profile)
{
    struct course *course = LIST_ADD(arena, profile->courses);
    const char *wrong = course_from_json(object, course, arena);
    return wrong ? wrong : read_gpu_index(object, profile, &course->gpu);
}

static const char *read_source_text(struct arena *arena, const json_t *object,
                                    struct profile *profile)
{
    struct source_text *text = LIST_ADD(arena, profile->source_text);
    fields_from_json(SOURCE_TEXT_FIELDS, object, text, arena);
    return !text->file ? "file" : !known(text->line) ? "line" : !text->text ? "text" : NULL;
}

bool profile_from_json(struct arena *arena, const json_t *document, const char *path,
                       struct profile *profile, struct error *error)
{
    static const struct {
        const char *key;
        const char *(*read)(struct arena *, const json_t *, struct profile *);
    } LISTS[] = {
        {"gpus", read_gpu},    {"looks", read_look},     {"launches", read_launch},
        {"copies", read_copy}, {"courses", read_course}, {"source_text", read_source_text},
    };
    if (!json_check_document(document, PROFILE_FORMAT, PROFILE_VERSION, path, error))
        return false;
    *profile = profile_empty();
    fields_from_json(COLLECTION_FIELDS, json_object_get(document, "collection"),
                     &profile->collection, arena);
    profile->collection.path = arena_strdup(arena, path);
    profile->warnings = json_get_strings(document, "warnings", arena);
    for (size_t list = 0; list < COUNT_OF(LISTS); list++) {
        const json_t *array = json_object_get(document, LISTS[list].key);
        for (size_t i = 0; i < json_array_size(array); i++) {
            const char *wrong = LISTS[list].read(arena, json_array_get(array, i), profile);
            if (wrong)
                return FAIL(error, STATUS_BAD_INPUT,
                            "%s is damaged: \"%s\" of %s[%zu] is missing or wrong. Make the record "
                            "again with `headroom profile`.",
                            path, wrong, LISTS[list].key, i);
        }
    }
    return true;
}
