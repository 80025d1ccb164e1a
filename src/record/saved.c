#include "record/saved.h"

#include <ctype.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/number.h"

#define BUNDLED_FOLDER "data/machines/"
#define BUNDLED_DEFAULT BUNDLED_FOLDER "h100.json"
/* Drivers and profilers reserve different parts of one GPU's memory. */
#define MEMORY_TOLERANCE 0.03

static const char *state_folder(struct arena *arena)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state && *state)
        return arena_printf(arena, "%s/headroom", state);
    return home && *home ? arena_printf(arena, "%s/.local/state/headroom", home) : NULL;
}

static const char *file_stem(const char *name, struct arena *arena)
{
    char *stem = arena_strndup(arena, name, strnlen(name, 128));
    for (char *c = stem; *c; c++)
        *c = isalnum((unsigned char)*c) ? (char)tolower((unsigned char)*c) : '-';
    return stem;
}

/* A record that nobody asked for needs a name to go by, and some names cover two memory sizes. */
static bool stands_for(const struct gpu_identity *recorded, const struct gpu_identity *wanted)
{
    return wanted->name && gpu_same_model(recorded, wanted) &&
           !(fabs(recorded->memory_bytes / wanted->memory_bytes - 1) > MEMORY_TOLERANCE);
}

static void merge_ceiling(struct ceiling *saved, const struct ceiling *run)
{
    if (!known(run->rate) || (run->doubt && known(saved->rate) && !saved->doubt))
        return;
    struct ceiling earlier = *saved;
    *saved = *run;
    saved->library_rate = or_else(run->library_rate, earlier.library_rate);
    if (!known(run->sustained)) {
        saved->sustained = earlier.sustained;
        saved->sustained_sm_hz = earlier.sustained_sm_hz;
    }
}

static void merge(struct machine *saved, const struct machine *run, struct arena *arena)
{
    bool disturbed = run->conditions.other_processes > 0;
    for (size_t i = 0; i < CEILING_COUNT; i++)
        merge_ceiling(&saved->ceilings[i], &run->ceilings[i]);
    for (size_t i = 0; i < run->studies.count; i++) {
        const struct study *study = &run->studies.items[i];
        const struct study *earlier = machine_study(saved, study->id);
        if (study->failure || (earlier && disturbed))
            continue;
        *(earlier ? &saved->studies.items[earlier - saved->studies.items]
                  : LIST_ADD(arena, saved->studies)) = *study;
    }
    if (disturbed && saved->gpu.name)
        return;
    saved->gpu = run->gpu;
    saved->conditions = run->conditions;
    saved->warnings = run->warnings;
    saved->launch_floor_s = or_else(run->launch_floor_s, saved->launch_floor_s);
}

static bool read_saved(const char *path, struct machine **machine, struct arena *arena,
                       struct error *error)
{
    json_error_t fault;
    json_t *document = json_load_file(path, JSON_DISABLE_EOF_CHECK, &fault);
    if (!document)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s is damaged or cannot be read: %s.\nRun `headroom measure` again.", path,
                    fault.text);
    bool read = machine_from_json(document, path, machine, arena, error);
    json_decref(document);
    return read;
}

/* A file that cannot be read may be a newer version's, so it is set aside and not overwritten. */
static struct machine *read_for_merging(const char *path, string_list *warnings,
                                        struct arena *arena)
{
    struct machine *saved = NULL;
    struct error fault = {0};
    if (access(path, F_OK) != 0)
        return machine_new(arena);
    if (read_saved(path, &saved, arena, &fault))
        return saved;
    const char *aside = arena_printf(arena, "%s.unreadable", path);
    if (rename(path, aside) == 0)
        *LIST_ADD(arena, *warnings) =
            arena_printf(arena, "The saved ceilings could not be read, and are now in %s.", aside);
    return machine_new(arena);
}

static bool merge_into_folder(const char *folder, const struct machine *run, string_list *warnings,
                              struct arena *arena, struct error *error)
{
    if (!folder)
        return FAIL(error, STATUS_FAILED, "neither XDG_STATE_HOME nor HOME is set.");
    if (!file_make_folders(folder, error))
        return false;
    /* Some shared file systems have no locks; a write is whole even so. */
    int lock = open(arena_printf(arena, "%s/.lock", folder), O_CREAT | O_RDWR | O_CLOEXEC, 0666);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    const char *path =
        arena_printf(arena, "%s/%s-%.0fsm-%.0fgib.json", folder, file_stem(run->gpu.name, arena),
                     run->gpu.sms, run->gpu.memory_bytes / GIB);
    struct machine *saved = read_for_merging(path, warnings, arena);
    merge(saved, run, arena);
    json_t *document = machine_to_json(saved);
    bool written = json_save(document, path, error);
    json_decref(document);
    if (lock >= 0)
        close(lock);
    return written;
}

bool saved_merge(const struct machine *run, string_list *warnings, struct arena *arena)
{
    struct error error;
    if (merge_into_folder(state_folder(arena), run, warnings, arena, &error))
        return true;
    *LIST_ADD(arena, *warnings) = arena_printf(
        arena,
        "The ceilings are not saved for later commands: %.*s\n"
        "Set XDG_STATE_HOME to a folder that you can write to, or use -o and then --machine.",
        (int)strcspn(error.message, "\n"), error.message);
    return false;
}

static const char *glob_quote(const char *path, struct arena *arena)
{
    struct text quoted = {0};
    for (; *path; path++)
        text_printf(&quoted, "%s%c", strchr("*?[\\", *path) ? "\\" : "", *path);
    return text_finish(&quoted, arena);
}

const struct machine *saved_find(const struct gpu_identity *gpu, string_list *warnings,
                                 struct arena *arena)
{
    const char *folder = state_folder(arena);
    glob_t paths;
    if (!folder || !gpu->name ||
        glob(arena_printf(arena, "%s/%s-*sm-*gib.json", glob_quote(folder, arena),
                          file_stem(gpu->name, arena)),
             0, NULL, &paths) != 0)
        return NULL;
    const struct machine *found = NULL;
    for (size_t i = 0; i < paths.gl_pathc && !found; i++) {
        struct machine *saved = NULL;
        struct error fault = {0};
        if (!read_saved(paths.gl_pathv[i], &saved, arena, &fault))
            *LIST_ADD(arena, *warnings) =
                arena_printf(arena, "The saved ceilings are left out: %s", fault.message);
        else if (stands_for(&saved->gpu, gpu))
            found = saved;
    }
    globfree(&paths);
    return found;
}

const struct machine *bundled_find(const struct gpu_identity *gpu, struct arena *arena)
{
    for (const struct embedded_file *file = EMBEDDED_FILES; file->name; file++) {
        const char *wanted = gpu ? BUNDLED_FOLDER : BUNDLED_DEFAULT;
        machine_list machines = {0};
        struct error fault = {0};
        if (strncmp(file->name, wanted, strlen(wanted)) == 0 &&
            machines_parse(file->bytes, file->size_bytes, file->name, &machines, arena, &fault) &&
            (!gpu || stands_for(&machines.items[0]->gpu, gpu)))
            return machines.items[0];
    }
    return NULL;
}
