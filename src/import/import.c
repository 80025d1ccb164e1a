#include "import/import.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "import/importer.h"
#include "import/join.h"
#include "import/ncu/ncu_tool.h"
#include "import/refusal.h"
#include "import/text/log.h"
#include "import/trace/trace_join.h"

#define MAX_TABLES 1000

static bool is_nsys(const struct profile *profile, bool with_trace)
{
    const char *tool = profile->collection.tool;
    return tool && strcmp(tool, "nsys") == 0 && (profile->trace != NULL) == with_trace;
}

bool import_add_part(struct arena *arena, struct profile *profile, const struct profile *part,
                     const char *name, struct error *error)
{
    /* nsys prints a summary and a trace of the same launches, and the trace says more. */
    if (is_nsys(profile, false) && is_nsys(part, true) && part->launches.count)
        *profile = profile_empty();
    else if (is_nsys(profile, true) && is_nsys(part, false))
        return true;
    if (profile->gpus.count && part->gpus.count && (profile->trace || part->trace))
        return trace_join(arena, profile, part, name, error);
    profile_join(arena, profile, part);
    return true;
}

static bool read_part(struct arena *arena, const struct importer *importer, struct input *input,
                      struct profile *profile, struct error *error)
{
    struct profile part = profile_empty();
    part.collection.tool = importer->tool;
    part.collection.form = importer->form;
    part.collection.path = arena_strdup(arena, input_name(input));
    bool read = importer->read(arena, input, &part, error);
    if (!input_check(input, error) || !read)
        return false;
    if (!part.trace || !profile->collection.form ||
        strcmp(profile->collection.form, part.collection.form) != 0)
        return import_add_part(arena, profile, &part, input_name(input), error);
    profile_append(arena, profile, &part);
    return true;
}

/* The lines without a launcher's label, or those of one label. */
static bool read_rank(struct arena *arena, struct input *input, struct profile *profile,
                      size_t *tables, struct error *error)
{
    size_t own_tables = 0;
    bool ends_in_log = false;
    for (struct line line; input_line(input, &line);) {
        const struct importer *importer = importer_of_line(&line);
        ends_in_log = !importer;
        if (!importer) {
            log_note(arena, profile, line_span(&line));
            continue;
        }
        if (++own_tables > MAX_TABLES)
            return FAIL(error, STATUS_BAD_INPUT,
                        "%s:%zu: the file changes its form more often than the limit of %d times.",
                        input_name(input), input_line_number(input), MAX_TABLES);
        input_unread_line(input);
        if (!read_part(arena, importer, input, profile, error))
            return false;
    }
    if (input_ends_abruptly(input) && !profile->cut_off && (*tables || !ends_in_log))
        profile_warn(arena, profile,
                     "%s may be cut off: line %zu, its last, has no line break. Check that line.",
                     input_name(input), input_line_number(input));
    *tables += own_tables;
    return input_check(input, error);
}

static bool read_tables(struct arena *arena, struct input *input, struct profile *profile,
                        size_t *tables, struct error *error)
{
    do {
        struct profile rank = profile_empty();
        if (!read_rank(arena, input, &rank, tables, error))
            return false;
        profile_append(arena, profile, &rank);
        if (!importer_within_limits(input, profile, error))
            return false;
    } while (input_next_rank(input));
    return true;
}

static bool read_input(struct arena *arena, struct input *input, struct profile *profile,
                       struct error *error)
{
    struct span head;
    head.bytes = input_peek(input, &head.length);
    if (!refusal_check_head(input_name(input), head, error))
        return false;
    const struct importer *importer = importer_of_head(head.bytes, head.length);
    size_t tables = importer != NULL;
    if (importer ? !read_part(arena, importer, input, profile, error)
                 : !read_tables(arena, input, profile, &tables, error))
        return false;
    if (input_cut_off(input) && !(profile->trace && profile->cut_off))
        profile_warn(arena, profile, "%s is cut off: its compressed stream ends early.",
                     input_name(input));
    profile->cut_off |= input_cut_off(input);
    return profile->launches.count || refusal_of_empty(input, head, profile, tables, error);
}

static bool import_input(struct arena *arena, struct input *input, struct profile *profile,
                         struct error *error)
{
    *profile = profile_empty();
    bool read = read_input(arena, input, profile, error);
    input_close(input);
    return read;
}

bool import_bytes(struct arena *arena, const char *name, const char *bytes, size_t size_bytes,
                  struct profile *profile, struct error *error)
{
    return import_input(arena, input_from_bytes(name, bytes, size_bytes), profile, error);
}

bool import_descriptor(struct arena *arena, const char *name, int descriptor,
                       struct profile *profile, struct error *error)
{
    return import_input(arena, input_from_descriptor(name, descriptor), profile, error);
}

static bool is_ncu_report(const char *path, int descriptor)
{
    char start[4];
    struct span name = span_of(path);
    ssize_t count = pread(descriptor, start, sizeof start, 0);
    /* Since 2025 a report may be compressed with zstd. */
    return count == sizeof start &&
           (memcmp(start, "NVR", sizeof start) == 0 ||
            (memcmp(start, "\x28\xB5\x2F\xFD", sizeof start) == 0 && span_find(name, ".ncu-rep")));
}

static bool import_page(struct arena *arena, const char *ncu, const char *path, const char *name,
                        enum ncu_page page, bool mangled, struct profile *profile,
                        struct error *error)
{
    struct text csv = {0};
    bool read = ncu_export(ncu, path, page, mangled, &csv, error) &&
                import_bytes(arena, name, csv.bytes, csv.length, profile, error);
    text_free(&csv);
    return read;
}

bool import_ncu_report(struct arena *arena, const char *ncu, const char *path, const char *name,
                       bool mangled, struct profile *profile, struct error *error)
{
    if (!import_page(arena, ncu, path, name, NCU_RAW_PAGE, mangled, profile, error))
        return false;
    profile->collection.form = "Nsight Compute report";
    struct profile source;
    struct error ignored; /* the counters stand without their lines */
    if (import_page(arena, ncu, path, name, NCU_SOURCE_PAGE, mangled, &source, &ignored)) {
        size_t launches = profile->launches.count;
        source.warnings.count = 0;
        if (source.launches.items[0].sources)
            profile_join(arena, profile, &source);
        profile->launches.count = launches; /* one without counters would have no time */
    }
    return true;
}

static bool open_ncu_report(struct arena *arena, const char *path, const char *given_ncu,
                            struct profile *profile, struct error *error)
{
    const char *ncu = NULL;
    if (!ncu_find(given_ncu, &ncu, arena, error))
        return FAIL(error, STATUS_NO_GPU,
                    "%s is an Nsight Compute report, which only ncu can open, and there is no ncu "
                    "here. Where there is one, export it:\n"
                    "  ncu --import FILE.ncu-rep --csv --page raw --print-units base > run.csv",
                    path);
    return import_ncu_report(arena, ncu, path, path, false, profile, error);
}

static bool import_file(struct arena *arena, const char *path, const char *ncu,
                        struct profile *profile, struct error *error)
{
    if (strcmp(path, "-") == 0)
        return import_descriptor(arena, "standard input", STDIN_FILENO, profile, error);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(error, STATUS_BAD_INPUT, "%s cannot be opened: %s.", path, strerror(errno));
    struct stat status;
    bool read = false;
    if (fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode))
        error_set(error, STATUS_BAD_INPUT,
                  "%s is a folder. Name the files in it, or give it to `headroom compare`.", path);
    else if (is_ncu_report(path, descriptor))
        read = open_ncu_report(arena, path, ncu, profile, error);
    else
        read = import_descriptor(arena, path, descriptor, profile, error);
    close(descriptor);
    return read;
}

bool import_files(struct arena *arena, const char *const *paths, size_t count, const char *ncu,
                  struct profile *profile, struct error *error)
{
    *profile = profile_empty();
    for (size_t i = 0; i < count; i++) {
        struct profile part;
        if (!import_file(arena, paths[i], ncu, &part, error) ||
            !import_add_part(arena, profile, &part, paths[i], error))
            return false;
    }
    trace_from_record(arena, profile);
    return true;
}

bool import_stream(struct arena *arena, struct input *input, struct profile *profile,
                   struct error *error)
{
    *profile = profile_empty();
    if (!read_input(arena, input, profile, error))
        return false;
    trace_from_record(arena, profile);
    return true;
}
