#include "cli/early_checks.h"

#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "catalog/catalog.h"
#include "import/machine_file.h"
#include "models/model.h"
#include "record/machine.h"

static bool parse_count(const char *flag, const char *text, size_t least, size_t *count,
                        struct error *error)
{
    if (!text)
        return true;
    *count = strtoul(text, NULL, 10);
    bool digits = *text && strspn(text, "0123456789") == strlen(text) && strlen(text) < 10;
    return (digits && *count >= least) ||
           FAIL(error, STATUS_BAD_INPUT, "%s takes a whole number from %zu on, not \"%s\".", flag,
                least, text);
}

static bool check_pattern(const char *text, struct error *error)
{
    regex_t pattern;
    int fault = regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB);
    char reason[128];
    if (!fault) {
        regfree(&pattern);
        return true;
    }
    regerror(fault, &pattern, reason, sizeof reason);
    return FAIL(error, STATUS_BAD_INPUT, "--kernel \"%.200s\" is no regular expression: %s.", text,
                reason);
}

bool early_check_options(const struct options *options, struct collect_request *request,
                         struct arena *arena, struct error *error)
{
    struct model model;
    machine_list machines = {0};
    const struct card *card;
    bool piped = options->machine && strcmp(options->machine, "-") == 0;
    struct selection *selection = &request->selection;
    size_t caller = 0;
    if (!parse_count("--caller", options->caller, STDERR_FILENO + 1, &caller, error))
        return false;
    request->caller = (int)caller;
    return parse_count("--launch-skip", options->launch_skip, 0, &selection->skip, error) &&
           parse_count("--launch-count", options->launch_count, 1, &selection->count, error) &&
           (!options->kernel || check_pattern(options->kernel, error)) &&
           (!options->model || model_parse(options->model, &model, error)) &&
           (!options->gpu || catalog_find(options->gpu, &card, arena, error)) &&
           (!piped || FAIL(error, STATUS_BAD_INPUT,
                           "Standard input is the program's; give --machine a file.")) &&
           (!options->machine || import_machine_file(options->machine, &machines, arena, error));
}

/* The nearest folder that exists decides. */
bool early_check_writable(const char *path, struct arena *arena, struct error *error)
{
    char *place = arena_strdup(arena, path);
    while (access(place, F_OK) != 0 && errno == ENOENT && strrchr(place, '/'))
        *strrchr(place, '/') = 0;
    if (access(place, F_OK) != 0 && errno == ENOENT)
        place = arena_strdup(arena, *path == '/' ? "/" : ".");
    return access(place, W_OK) == 0 ||
           FAIL(error, STATUS_FAILED, "Cannot write %s: %s. Name another place with -o.", path,
                strerror(errno));
}
