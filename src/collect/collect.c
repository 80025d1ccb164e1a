#include "collect/collect.h"

#include <stdlib.h>
#include <string.h>

#include "base/interrupt.h"
#include "base/rank.h"
#include "collect/assemble.h"
#include "collect/caller.h"
#include "collect/collector.h"
#include "collect/ncu/ncu_run.h"
#include "collect/one_launch.h"

#define NO_TRACER                                                                                  \
    "The tracer, libheadroom_tracer.so, is neither beside headroom nor in ../lib/headroom. Build " \
    "with CUPTI's headers, and install it too."

static const char *const PROFILER_VARIABLES[] = {
    "CUDA_INJECTION64_PATH", "NV_COMPUTE_PROFILER_PERFWORKS_DIR", "NSYS_PROFILING_SESSION_ID",
    "NV_SANITIZER_INJECTION_PORT_BASE"};
static const char *const PROFILER_PROGRAMS[] = {"ncu", "nsys", "nvprof", "compute-sanitizer"};

bool collect_check(const struct collect_request *request, struct arena *arena, struct error *error)
{
    const char *program = request->application[0];
    for (size_t i = 0; i < COUNT_OF(PROFILER_VARIABLES); i++) {
        const char *value = getenv(PROFILER_VARIABLES[i]);
        if (value && *value)
            return FAIL(error, STATUS_NO_GPU,
                        "%s is already under another profiler (%s is set), and CUDA takes one at "
                        "a time. Run headroom outside it.",
                        program, PROFILER_VARIABLES[i]);
    }
    if (request->caller)
        return caller_check(request->caller, error);
    for (size_t i = 0; i < COUNT_OF(PROFILER_PROGRAMS); i++)
        if (strcmp(basename(program), PROFILER_PROGRAMS[i]) == 0)
            return FAIL(error, STATUS_NO_GPU,
                        "%s is another profiler, and CUDA takes one at a time. Give headroom the "
                        "program itself.",
                        program);
    return process_find(program, arena) ||
           FAIL(error, STATUS_BAD_INPUT,
                "Cannot run %s: no such program, or it is not executable. One in this folder "
                "needs ./ before its name.",
                program);
}

static const char *command_line(const char *const *words, struct arena *arena)
{
    struct text text = {0};
    for (; *words; words++) {
        bool plain = **words && !strpbrk(*words, " \t\n\"'\\$`*?[](){}<>|&;#~!");
        text_add(&text, text.length ? " " : "");
        text_add(&text, plain ? "" : "'");
        for (const char *at = *words; *at; at++)
            text_append(&text, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
        text_add(&text, plain ? "" : "'");
    }
    return text_finish(&text, arena);
}

static bool check_ending(const struct session *session, struct error *error)
{
    const char *program = session->request->application[0];
    bool any = session->profile->launches.count > 0;
    if (interrupted() || !process_succeeded(&session->first))
        return FAIL(error, STATUS_APP_FAILED, "%s %s%s.", program,
                    interrupted() ? "was interrupted"
                                  : process_ending(&session->first, session->arena),
                    any ? "; the results are what was collected until then"
                        : " before any kernel was recorded");
    const struct selection *selection = &session->request->selection;
    bool filtered = selection->kernel || selection->range || selection->skip;
    return any ||
           FAIL(error, STATUS_BAD_INPUT, "%s launched no kernel%s. Check that it uses the GPU%s.",
                program, filtered ? " that the filters select" : "",
                session->request->caller
                    ? ""
                    : ", and that any script around it passes its environment on");
}

static bool count_every_launch(struct session *session, struct error *error)
{
    struct profile *profile = session->profile;
    ncu_note_settings(&profile->collection);
    profile->collection.form = "Nsight Compute, every launch";
    string_list options = ncu_filter(&session->request->selection, session->arena);
    if (!ncu_run(session, session->counters, options, profile, error) && error->message[0] &&
        !interrupted())
        return FAIL(error, STATUS_NO_GPU, "%s\nRun it again with --no-counters.", error->message);
    return check_ending(session, error);
}

/* Where the tracer could sample nothing, ncu is the best source left, if it may read counters. */
static void fall_back(struct session *session)
{
    const struct timed_run *timeline = &session->timeline;
    struct counters *counters = ARENA_NEW(session->arena, struct counters, 1);
    struct error unusable;
    if (!session->request->sampling || session->profile->courses.count > 0 || interrupted())
        return;
    if (timeline->refusal != REFUSAL_DENIED && !session->request->one_run &&
        !session->request->caller && ncu_prepare(session, counters, &unusable))
        session->counters = counters;
    const char *reason = timeline->refusal ? timeline->refusal_reason : "the GPU gave no samples";
    if (session->request->caller)
        profile_warn(session->arena, session->profile, "Counters were not sampled: %s.", reason);
    else if (timeline->launches.count > 0)
        session_tell(session, "Counters were not sampled: %s. Going on %s.", reason,
                     session->counters ? "with ncu" : "without counters");
}

static bool time_then_look(struct session *session, struct error *error)
{
    const struct timed_run *timeline = &session->timeline;
    if (!collect_timing(session, error))
        return false;
    if (timeline->launches.count > 0 || timeline->problem)
        fall_back(session);
    if (timeline->launches.count == 0 && timeline->problem) {
        if (!session->counters || interrupted())
            return FAIL(error, STATUS_NO_GPU, "%s", timeline->problem);
        session_tell(session, "%s Running it again under ncu, for every launch.",
                     timeline->problem);
        return count_every_launch(session, error);
    }
    if (timeline->launches.count == 0 && timeline->launch_calls &&
        process_succeeded(&session->first))
        return FAIL(error, STATUS_NO_GPU,
                    "None of %zu launches could be timed. Either they failed, or the program is "
                    "already under another profiler, such as torch.profiler: turn that off.",
                    timeline->launch_calls);
    if (timeline->launches.count == 0)
        return check_ending(session, error);

    for (enum run_kind run = RUN_TIMING + 1; run < RUN_KINDS; run++)
        if (run != RUN_CLOSE_LOOK || !(session->request->counters && session->counters))
            collect_later_run(session, run);
    assemble_profile(timeline, session->profile, session->arena);
    const struct error *unselected = &session->selection_error;
    return check_ending(session, error) &&
           (!unselected->status || FAIL(error, unselected->status, "%s", unselected->message));
}

static bool choose_and_run(struct session *session, struct error *error)
{
    const struct collect_request *request = session->request;
    struct counters *counters = ARENA_NEW(session->arena, struct counters, 1);
    bool tries_ncu =
        request->counters || (request->sampling && !session->tracer && !request->caller);
    bool counting = tries_ncu && ncu_prepare(session, counters, error);
    if (interrupted())
        return FAIL(error, STATUS_INTERRUPTED, "Interrupted.");
    if (!counting && !session->tracer)
        return FAIL(error, STATUS_NO_GPU, "%s%s" NO_TRACER, tries_ncu ? error->message : "",
                    tries_ncu ? "\n" : "");
    if (!counting && request->counters)
        session_tell(session, "%s Going on without counters, with the tracer.", error->message);
    session->counters = counting ? counters : NULL;
    if (counting && (request->one_run || !session->tracer))
        return count_every_launch(session, error);
    return time_then_look(session, error);
}

static bool open_session(struct session *session, const struct collect_request *request,
                         struct profile *profile, struct arena *arena, struct error *error)
{
    struct rank rank = rank_from_environment();
    *profile = profile_empty();
    profile->collection = (struct collection){
        .tool = "tracer",
        .form = "kernel times",
        .command = command_line(request->application, arena),
        .in_process = request->caller != 0,
        .clock_control = "none",
        .host = rank_host_name(arena),
        .rank = rank.launcher ? rank.rank : profile->collection.rank,
    };
    interrupt_catch();
    return session_open(session, request, profile, arena, error);
}

bool collect(const struct collect_request *request, struct profile *profile, struct arena *arena,
             struct error *error)
{
    struct session session;
    if (!open_session(&session, request, profile, arena, error))
        return false;
    bool done = choose_and_run(&session, error);
    session_close(&session);
    return done;
}

bool collect_capture(const struct collect_request *request, const char *path, struct arena *arena,
                     struct error *error)
{
    struct profile profile;
    struct session session;
    if (!open_session(&session, request, &profile, arena, error))
        return false;
    const struct error *unselected = &session.selection_error;
    bool done = (session.tracer || FAIL(error, STATUS_NO_GPU, NO_TRACER)) &&
                collect_timing(&session, error);
    if (done && session.timeline.launches.count == 0 && session.timeline.problem)
        done = FAIL(error, STATUS_NO_GPU, "%s", session.timeline.problem);
    else if (done && (session.timeline.launches.count == 0 || interrupted()))
        done = check_ending(&session, error);
    else if (done && unselected->status)
        done =
            FAIL(error, unselected->status, "--launch-skip %zu leaves no launch: there were %zu.",
                 request->selection.skip, (size_t)session.timeline.matched);
    done = done && one_launch_save(&session, path, error);
    session_close(&session);
    return done;
}
