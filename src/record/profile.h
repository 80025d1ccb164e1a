/* The headroom-profile record: what one run of a program did on its GPUs, from any source.
 * Unknown numbers are NaN and unknown strings NULL. Everything lives in the caller's arena. */
#pragma once

#include "record/evidence.h"
#include "record/gpu_identity.h"

#define PROFILE_FORMAT "headroom-profile"
#define PROFILE_VERSION 2

struct launch {
    const char *name;         /* whole and demangled; never NULL */
    const char *range;        /* the open NVTX ranges, outermost first, joined by '/' */
    double grid[3], block[3]; /* a source that gives only a size has it in [0], and 1, 1 */
    double id;                /* the source's own number for it */
    double process, stream;
    double start_s;   /* from an origin that the profile's launches and copies share */
    double weight;    /* the launches that it stands for; its metrics are those of one of them */
    uint32_t gpu;     /* an index into the profile's gpus */
    uint32_t sources; /* of its own metrics, as EVIDENCE_BIT()s; 0 where the tool tells */
    const struct close_look *look;       /* one of the profile's looks, or NULL */
    const source_line_list *lines;       /* or NULL */
    const struct packed_metrics *packed; /* holds the known metrics alone; launches may share it */
};

double launch_metric(const struct launch *launch, enum metric_id metric);
struct metrics launch_metrics(const struct launch *launch);
/* Each call takes new memory: gather the metrics first, and set them once. */
void launch_set_metrics(struct arena *arena, struct launch *launch, const struct metrics *metrics);

/* Whether `name` is one of the nested ranges, or a run of them such as "step/forward". */
bool range_is_inside(const char *ranges, const char *name);

enum copy_kind {
    COPY_OTHER,
    COPY_HOST_TO_DEVICE,
    COPY_DEVICE_TO_HOST,
    COPY_DEVICE_TO_DEVICE,
    COPY_PEER,
    COPY_MEMSET,
    COPY_KINDS,
};

/* "host_to_device" */
extern const char *const COPY_KIND_IDS[COPY_KINDS];

struct copy {
    enum copy_kind kind;
    uint32_t gpu;
    bool pageable; /* known to have used host memory that was not pinned */
    double size_bytes, start_s, time_s, stream;
    double weight; /* the copies that it stands for */
    const char *range;
};

/* How the figures were taken, which decides what they can be compared with. */
struct collection {
    const char *tool;          /* "ncu", "nvprof", "tracer", "torch" or "nsys" */
    const char *form;          /* for people: "Nsight Compute raw page, CSV" */
    const char *path;          /* the file that it was read from */
    const char *command;       /* the program, with its arguments where known */
    const char *clock_control; /* as ncu names them: "none", "base" */
    const char *cache_control; /* "all", "none" */
    const char *replay_mode;   /* "kernel", "application" */
    const char *host;
    double rank;
    bool in_process; /* the program recorded itself, through the Python package */
    /* Where the launches are those of whole calls of one step, as headroom.profile records them: */
    double steps;       /* how many calls */
    double step_s;      /* a call's time with nothing attached, in a loop of calls */
    double step_host_s; /* how soon a call returns on an idle GPU, with nothing attached */
};

struct profile {
    struct collection collection;
    LIST(struct gpu_identity) gpus; /* every launch and copy has one, even if all unknown */
    LIST(struct launch) launches;   /* in the order of launch */
    LIST(struct copy) copies;
    LIST(struct close_look *) looks;
    LIST(struct course) courses; /* each GPU's samples over the run, on the launches' clock */
    source_text_list source_text;
    const struct trace *trace; /* of a PyTorch or Nsight Systems timeline, or NULL; not saved */
    string_list warnings;      /* whole sentences, for the command to print */
    bool cut_off;              /* the file ended early, so that launches are missing */
};

struct profile profile_empty(void);

/* The program and its arguments, for a command that a user pastes into a shell. It is "APP ARGS"
 * where the file's text could add to what that command does, or where the program profiles itself.
 */
const char *profile_pasteable_program(const struct profile *profile);

/* The index of the GPU with this ordinal, which may be unknown. Adds it if it is new. */
uint32_t profile_gpu(struct arena *arena, struct profile *profile, double device);
/* All unknown, with a weight of 1. The name is not copied. The next call may move the launch. */
struct launch *profile_add_launch(struct arena *arena, struct profile *profile, const char *name,
                                  uint32_t gpu);
struct copy *profile_add_copy(struct arena *arena, struct profile *profile, enum copy_kind kind,
                              uint32_t gpu);
/* An empty one, for launches to point to. */
struct close_look *profile_add_look(struct arena *arena, struct profile *profile);
/* A warning that is there already is not added again. */
void profile_warn(struct arena *arena, struct profile *profile, const char *format, ...)
    PRINTF_LIKE(3);

json_t *profile_to_json(const struct profile *profile);
/* `path` is for messages. To load a file, see import/import.h. */
bool profile_from_json(struct arena *arena, const json_t *document, const char *path,
                       struct profile *profile, struct error *error);
bool profile_save(const struct profile *profile, const char *path, struct error *error);
