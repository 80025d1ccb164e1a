#include "cli/compared_input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "import/import.h"
#include "import/machine_file.h"

/* A pipe cannot be read twice, so it is held whole. */
#define MOST_HELD_BYTES ((size_t)1 << 30)

static bool hold(struct input *input, struct text *content, struct error *error)
{
    const char *bytes;
    size_t length;
    while (content->length <= MOST_HELD_BYTES && input_block(input, &bytes, &length))
        text_append(content, bytes, length);
    if (content->length > MOST_HELD_BYTES)
        return FAIL(error, STATUS_BAD_INPUT, "%s is over %s. Save it as a file, and name that.",
                    input_name(input), SHOW((double)MOST_HELD_BYTES, UNIT_SIZE));
    return input_check(input, error);
}

static bool read_open(const char *path, int descriptor, bool rereadable,
                      struct compared_input *result, struct arena *arena, struct error *error)
{
    static const char MARK[] = "\"" MACHINE_FORMAT "\"";
    struct input *input = input_from_descriptor(path, descriptor);
    size_t length;
    const char *head = input_peek(input, &length);
    bool machine = memmem(head, length, MARK, strlen(MARK)) != NULL;
    struct text content = {0};
    bool done;
    if (machine)
        done = import_machines(input, &result->machines, arena, error);
    else if (rereadable)
        done = import_files(arena, &path, 1, NULL, &result->profile, error);
    else
        done =
            hold(input, &content, error) && import_bytes(arena, path, text_string(&content),
                                                         content.length, &result->profile, error);
    text_free(&content);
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
