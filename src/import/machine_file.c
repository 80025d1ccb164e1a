#include "import/machine_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"

/* A record with every study takes about 100 KB. */
#define MOST_FILE_BYTES (64 * MIB)

bool import_machines(struct input *input, machine_list *machines, struct arena *arena,
                     struct error *error)
{
    const char *name = input_name(input);
    struct text content = {0};
    struct span block;
    while ((double)content.length <= MOST_FILE_BYTES &&
           input_block(input, &block.bytes, &block.length))
        text_append(&content, block.bytes, block.length);
    bool read = false;
    if ((double)content.length > MOST_FILE_BYTES)
        error_set(error, STATUS_BAD_INPUT,
                  "%s: a machine record is at most %s.\n"
                  "Give a file from `headroom measure -o FILE`.",
                  name, SHOW(MOST_FILE_BYTES, UNIT_SIZE));
    else if (input_cut_off(input))
        error_set(error, STATUS_BAD_INPUT,
                  "%s is cut off: its compressed stream ends early.\nRestore it from a copy.",
                  name);
    else if (input_check(input, error))
        read = machines_parse(text_string(&content), content.length, name, machines, arena, error);
    text_free(&content);
    return read;
}

bool import_machine_file(const char *path, machine_list *machines, struct arena *arena,
                         struct error *error)
{
    bool piped = strcmp(path, "-") == 0;
    int descriptor = piped ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(error, STATUS_BAD_INPUT, "cannot read %s: %s.\nCheck the path.", path,
                    strerror(errno));
    struct input *input = input_from_descriptor(piped ? "standard input" : path, descriptor);
    bool read = import_machines(input, machines, arena, error);
    input_close(input);
    if (!piped)
        close(descriptor);
    return read;
}
