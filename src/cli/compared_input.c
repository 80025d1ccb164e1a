#include "cli/compared_input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "import/import.h"
#include "import/machine_file.h"

static bool read_open(const char *path, int descriptor, bool rereadable,
                      struct compared_input *result, struct arena *arena, struct error *error)
{
    static const char MARK[] = "\"" MACHINE_FORMAT "\"";
    struct input *input = input_from_descriptor(path, descriptor);
    size_t length;
    const char *head = input_peek(input, &length);
    bool machine = memmem(head, length, MARK, strlen(MARK)) != NULL;
    bool done;
    if (machine)
        done = import_machines(input, &result->machines, arena, error);
    else if (rereadable) /* ncu opens its reports by their path */
        done = import_files(arena, &path, 1, NULL, &result->profile, error);
    else
        done = import_stream(arena, input, &result->profile, error);
    input_close(input);
    return done;
}

bool compared_input_read(const char *path, struct compared_input *input, struct arena *arena,
                         struct error *error)
{
    *input = (struct compared_input){0};
    if (strcmp(path, "-") == 0)
        return read_open("standard input", STDIN_FILENO, false, input, arena, error);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    bool done;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        done = FAIL(error, STATUS_BAD_INPUT, "cannot read %s: %s.", path, strerror(errno));
    else if (S_ISDIR(status.st_mode))
        done = FAIL(error, STATUS_BAD_INPUT,
                    "%s is a folder. compare takes two files, or one folder alone.", path);
    else
        done = read_open(path, descriptor, S_ISREG(status.st_mode), input, arena, error);
    if (descriptor >= 0)
        close(descriptor);
    return done;
}
