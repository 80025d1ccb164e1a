#include "cli/command.h"
#include "cli/machines.h"
#include "import/machine_file.h"
#include "record/saved.h"

static bool run(const struct options *options, struct arena *arena, struct error *error)
{
    machine_list machines = {0};
    const char *note = NULL;
    if (options->operands.count) {
        if (!import_machine_file(options->operands.items[0], &machines, arena, error))
            return false;
    } else {
        const struct machine *bundled = bundled_find(NULL, arena);
        if (!bundled)
            return FAIL(error, STATUS_BAD_INPUT, "this build has no recording. Name a FILE.");
        *LIST_ADD(arena, machines) = (struct machine *)bundled;
        note =
            "This is the bundled recording of a real GPU. To measure yours, run: headroom measure";
    }
    for (size_t i = 0; i < machines.count; i++)
        machine_tell_faults(machines.items[i]);
    return machines_print(options, &machines, note, arena, error);
}

const struct command command_show = {
    .name = "show",
    .operands = "[FILE]",
    .summary = "Print a saved machine record",
    .details = "Prints what `headroom measure -o FILE` saved, as measure printed it. With no FILE, "
               "it prints the bundled recording of an H100. It needs no GPU.",
    .example = "headroom show node7.json --html node7.html",
    .option_groups = OPTIONS_RESULTS,
    .most_operands = 1,
    .run = run,
};
