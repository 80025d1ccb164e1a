#include "collect/captures.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "collect/collector.h"
#include "record/library.h"
#include "replay/ptx_source.h"
#include "tracer/capture/capture_wire.h"

static const char *const OBSTACLE_SENTENCES[OBSTACLES] = {
    [OBSTACLE_NVIDIA_LIBRARY] = NVIDIAS_KERNEL,
    [OBSTACLE_OLD_DRIVER] = "Capturing a launch needs driver 550 or later.",
    [OBSTACLE_UNSEEN_MODULE] =
        "Its code was loaded before the tracer saw it, so it gets no experiments. To get them, "
        "run the same work without the package, under: headroom profile -- APP ARGS",
    [OBSTACLE_MANAGED_MEMORY] = "It uses managed memory, whose pages a replay cannot place as the "
                                "program had them.",
    [OBSTACLE_HOST_MEMORY] =
        "It reaches the host's memory, through which it may wait for the host.",
    [OBSTACLE_PEER_MEMORY] =
        "It reaches another GPU's memory, through which it may wait for that GPU.",
    [OBSTACLE_CLIPPED] = "Of a very large allocation, only the part after each pointer was copied. "
                         "The capture command copies all of it.",
    [OBSTACLE_BUSY_STREAM] =
        "The work before it did not end, and may have been waiting for the host.",
    [OBSTACLE_GRAPH] = "Its CUDA graph could not be given a node that copies its inputs. The graph "
                       "may allocate memory, have conditional nodes, or be older than the tracer.",
    [OBSTACLE_DRIVER_ERROR] = "The driver refused a call while the launch was captured.",
};

/* A connection waits in its queue, with its descriptor, until the run is over. */
static int listener = -1;

void captures_listen(const char *folder)
{
    int place =
        open(folder, O_PATH | O_CLOEXEC); /* the folder's path may be too long for a socket */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" WIRE_SNAPSHOT_SOCKET,
             place);
    listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Where this fails, the tracer writes files. */
    if (listener >= 0 && bind(listener, (const struct sockaddr *)&address, sizeof address) == 0)
        listen(listener, SOMAXCONN);
    close(place);
}

bool captures_ask_whole(const char *folder, struct error *error)
{
    struct arena scratch = {0};
    bool written = file_write(arena_printf(&scratch, "%s/" WIRE_WHOLE_MARK, folder), "", 0, error);
    arena_free(&scratch);
    return written;
}

static void receive_snapshot(int connection, const captured_list *all)
{
    uint64_t id;
    int descriptor;
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof descriptor)];
    } control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&id, sizeof id},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(connection, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) != sizeof id ||
        control.header.cmsg_type != SCM_RIGHTS)
        return;
    memcpy(&descriptor, CMSG_DATA(&control.header), sizeof descriptor);
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].peers->id == id && all->items[i].capture.snapshot.descriptor < 0) {
            all->items[i].capture.snapshot.descriptor = descriptor;
            return;
        }
    close(descriptor);
}

static const char *why_not_captured(const struct wire_capture *header,
                                    const struct capture *capture, struct arena *arena)
{
    const char *size = arena_strdup(arena, SHOW((double)header->snapshot_bytes, UNIT_SIZE));
    switch (header->obstacle) {
    case OBSTACLE_NO_PTX:
        return ptx_source_advice(capture->symbol, capture->owner);
    case OBSTACLE_GPU_FULL:
        return arena_printf(
            arena, "The GPU has too little free memory for a copy of the %s that it can reach.",
            size);
    case OBSTACLE_DISK_FULL:
        return arena_printf(arena,
                            "The temporary folder has too little room for a copy of the %s that it "
                            "can reach. Set TMPDIR to a larger one.",
                            size);
    default:
        return OBSTACLE_SENTENCES[header->obstacle];
    }
}

static struct launch_config config_of(const struct wire_shape *shape)
{
    struct launch_config config = {.cluster_policy = shape->cluster_policy,
                                   .dynamic_shared_bytes = shape->dynamic_shared_bytes,
                                   .cooperative = shape->cooperative,
                                   .carveout_percent = shape->carveout_percent};
    memcpy(config.grid, shape->grid, sizeof config.grid);
    memcpy(config.block, shape->block, sizeof config.block);
    memcpy(config.cluster, shape->cluster, sizeof config.cluster);
    return config;
}

/* `at` is what follows the header, and is known to be long enough. */
static void read_tables(const struct wire_capture *header, const char *at, struct capture *capture,
                        struct arena *arena)
{
    struct wire_parameter parameter;
    struct wire_region region;
    for (size_t i = 0; i < header->parameter_count; i++, at += sizeof parameter) {
        memcpy(&parameter, at, sizeof parameter);
        *LIST_ADD(arena, capture->parameters) =
            (struct capture_parameter){parameter.offset, parameter.size_bytes};
    }
    const char *arguments = at + header->region_count * sizeof region;
    const char *names = arguments + header->argument_bytes;
    for (size_t i = 0; i < header->region_count; i++, at += sizeof region) {
        memcpy(&region, at, sizeof region);
        *LIST_ADD(arena, capture->regions) = (struct capture_region){
            region.address, region.size_bytes, region.offset,
            region.name && region.name <= header->name_bytes ? names + region.name - 1 : NULL};
    }
    capture->arguments =
        (struct byte_span){memcpy(arena_alloc(arena, header->argument_bytes + 1, 1), arguments,
                                  header->argument_bytes),
                           header->argument_bytes};
}

static const char *path_in(const char *text, size_t size_bytes, struct arena *arena)
{
    return *text ? arena_strndup(arena, text, strnlen(text, size_bytes)) : NULL;
}

/* Gives NULL, or why there is no capture. */
static const char *read_capture(const struct session *session, const char *stem,
                                struct captured *captured)
{
    struct arena *arena = session->arena;
    struct capture *capture = &captured->capture;
    struct byte_span file =
        read_whole_file(arena_printf(arena, "%s" WIRE_LAUNCH_SUFFIX, stem), arena);
    struct wire_capture header;
    if (file.size_bytes < sizeof header)
        return collect_why_missed(session);
    memcpy(&header, file.bytes, sizeof header);
    if (header.version != WIRE_CAPTURE_VERSION || header.obstacle >= OBSTACLES ||
        header.risk >= OBSTACLES)
        return "The tracer is of another version than headroom. Install both again.";
    capture->owner = path_in(header.owner, sizeof header.owner, arena);
    capture->container = path_in(header.container, sizeof header.container, arena);
    captured->is_nvidias = header.obstacle == OBSTACLE_NVIDIA_LIBRARY;
    if (!header.obstacle &&
        file.size_bytes != sizeof header + header.parameter_count * sizeof(struct wire_parameter) +
                               header.region_count * sizeof(struct wire_region) +
                               header.argument_bytes + header.name_bytes)
        header.obstacle = OBSTACLE_DISK_FULL;
    if (header.obstacle)
        return why_not_captured(&header, capture, arena);
    read_tables(&header, file.bytes + sizeof header, capture, arena);
    capture->config = config_of(&header.shape);
    capture->registers = header.registers;
    capture->risk = OBSTACLE_SENTENCES[header.risk];
    capture->cubin = read_whole_file(arena_printf(arena, "%s" WIRE_CUBIN_SUFFIX, stem), arena);
    capture->ptx = read_whole_file(arena_printf(arena, "%s" WIRE_PTX_SUFFIX, stem), arena);
    struct capture_snapshot *snapshot = &capture->snapshot;
    snapshot->size_bytes = header.snapshot_bytes;
    snapshot->allocated_bytes = header.allocated_bytes;
    if (!snapshot->allocated_bytes)
        snapshot->descriptor =
            open(arena_printf(arena, "%s" WIRE_MEMORY_SUFFIX, stem), O_RDONLY | O_CLOEXEC);
    if (snapshot->descriptor < 0)
        return "The copy of its memory was lost. The limit on open files may be too low.";
    const char *flaw = capture_flaw(capture);
    return flaw ? arena_printf(arena, "Its capture cannot be used: %s.", flaw) : NULL;
}

captured_list captures_read(struct session *session, const char *folder)
{
    captured_list all = {0};
    for (size_t i = 0; i < session->peers.count; i++) {
        struct peers *peers = session->peers.items[i];
        if (!(peers->tasks & TASK_CAPTURE))
            continue;
        const struct timed_launch *launch = peers->subject;
        *LIST_ADD(session->arena, all) = (struct captured){
            .peers = peers,
            .capture = {.symbol = launch->symbol,
                        .name = launch->name,
                        .command = session->profile->collection.command,
                        .gpu = session->profile->gpus.items[launch->gpu],
                        .time_s = launch->time_s,
                        .snapshot.descriptor = -1},
        };
    }
    for (int connection; listener >= 0 && (connection = accept(listener, NULL, NULL)) >= 0;
         close(connection))
        receive_snapshot(connection, &all);
    if (listener >= 0)
        close(listener);
    listener = -1;
    for (size_t i = 0; i < all.count; i++) {
        struct captured *captured = &all.items[i];
        captured->skipped = read_capture(
            session, arena_printf(session->arena, "%s/%zu", folder, captured->peers->id), captured);
        if (captured->skipped)
            capture_close(&captured->capture);
    }
    return all;
}
