#include "record/profile.h"

#include <string.h>

#include "base/number.h"

const char *const COPY_KIND_IDS[COPY_KINDS] = {
    [COPY_OTHER] = "other",
    [COPY_HOST_TO_DEVICE] = "host_to_device",
    [COPY_DEVICE_TO_HOST] = "device_to_host",
    [COPY_DEVICE_TO_DEVICE] = "device_to_device",
    [COPY_PEER] = "peer",
    [COPY_MEMSET] = "memset",
};

double launch_metric(const struct launch *launch, enum metric_id metric)
{
    return packed_metric(launch->packed, metric);
}

struct metrics launch_metrics(const struct launch *launch)
{
    return metrics_unpack(launch->packed);
}

void launch_set_metrics(struct arena *arena, struct launch *launch, const struct metrics *metrics)
{
    launch->packed = metrics_pack(metrics, arena);
}

bool range_is_inside(const char *ranges, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = ranges; at; at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL)
        if (strncmp(at, name, length) == 0 && (at[length] == '\0' || at[length] == '/'))
            return true;
    return false;
}

struct profile profile_empty(void)
{
    return (struct profile){
        .collection = {
            .rank = UNKNOWN, .steps = UNKNOWN, .step_s = UNKNOWN, .step_host_s = UNKNOWN}};
}

const char *profile_pasteable_program(const struct profile *profile)
{
    static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                " ./_-+=,:@";
    const char *command = profile->collection.command;
    bool plain = command && *command && *command != '-' && !command[strspn(command, PLAIN)];
    return plain && !profile->collection.in_process ? command : "APP ARGS";
}

uint32_t profile_gpu(struct arena *arena, struct profile *profile, double device)
{
    for (uint32_t i = 0; i < profile->gpus.count; i++) {
        double other = profile->gpus.items[i].device;
        if (other == device || (!known(other) && !known(device)))
            return i;
    }
    struct gpu_identity *gpu = LIST_ADD(arena, profile->gpus);
    *gpu = gpu_identity_unknown();
    gpu->device = device;
    return (uint32_t)profile->gpus.count - 1;
}

struct launch *profile_add_launch(struct arena *arena, struct profile *profile, const char *name,
                                  uint32_t gpu)
{
    struct launch *launch = LIST_ADD(arena, profile->launches);
    *launch = (struct launch){
        .name = name,
        .grid = {UNKNOWN, UNKNOWN, UNKNOWN},
        .block = {UNKNOWN, UNKNOWN, UNKNOWN},
        .id = UNKNOWN,
        .process = UNKNOWN,
        .stream = UNKNOWN,
        .start_s = UNKNOWN,
        .weight = 1,
        .gpu = gpu,
    };
    return launch;
}

struct copy *profile_add_copy(struct arena *arena, struct profile *profile, enum copy_kind kind,
                              uint32_t gpu)
{
    struct copy *copy = LIST_ADD(arena, profile->copies);
    *copy = (struct copy){
        .kind = kind,
        .gpu = gpu,
        .size_bytes = UNKNOWN,
        .start_s = UNKNOWN,
        .time_s = UNKNOWN,
        .stream = UNKNOWN,
        .weight = 1,
    };
    return copy;
}

struct close_look *profile_add_look(struct arena *arena, struct profile *profile)
{
    struct close_look *look = ARENA_NEW(arena, struct close_look, 1);
    look->index = profile->looks.count;
    return *LIST_ADD(arena, profile->looks) = look;
}

void profile_warn(struct arena *arena, struct profile *profile, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *warning = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < profile->warnings.count; i++) {
        if (strcmp(profile->warnings.items[i], warning) == 0)
            return;
    }
    *LIST_ADD(arena, profile->warnings) = warning;
}
