/* Machine records that a user names, however they were saved or compressed. */
#pragma once

#include "import/text/input.h"
#include "record/machine.h"

/* Each appends the records of its input, which holds one a GPU. "-" is standard input. */
bool import_machine_file(const char *path, machine_list *machines, struct arena *arena,
                         struct error *error);
bool import_machines(struct input *input, machine_list *machines, struct arena *arena,
                     struct error *error);
