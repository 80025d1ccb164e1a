/* The one entry for every input: profiler exports, traces and our own records. The form is found
 * from the content. Warnings are left in the profile, for the caller to print. */
#pragma once

#include "import/text/input.h"
#include "record/profile.h"

/* Reads the files of one run into one profile. "-" is standard input. Files that describe the same
 * launches are joined, such as nvprof's metrics and its times. No launch at all is an error.
 * `ncu` is the one that the user named to open reports with, or NULL. */
bool import_files(struct arena *arena, const char *const *paths, size_t count, const char *ncu,
                  struct profile *profile, struct error *error);

/* As import_files, for one input that is open and of which nothing was consumed. */
bool import_stream(struct arena *arena, struct input *input, struct profile *profile,
                   struct error *error);

/* One input from memory. `name` is for messages. */
bool import_bytes(struct arena *arena, const char *name, const char *bytes, size_t size_bytes,
                  struct profile *profile, struct error *error);

/* One input from a pipe or a file, read to its end or first fault and left open. */
bool import_descriptor(struct arena *arena, const char *name, int descriptor,
                       struct profile *profile, struct error *error);

/* A .ncu-rep, through this ncu: its raw page, and its source page where it has line information.
 * With `mangled`, the names are demangled by us, so that they equal those of a trace. */
bool import_ncu_report(struct arena *arena, const char *ncu, const char *path, const char *name,
                       bool mangled, struct profile *profile, struct error *error);

/* Whether a chip has a counter, named as `ncu --query-metrics` lists it: "dram__bytes_read". */
typedef bool counter_filter(const char *counter, void *context);

/* The names to give to `ncu --metrics` so that the wanted metrics become known: for each, those of
 * its best formula whose counters the chip has. NULL wants all; a NULL filter takes every counter.
 */
string_list import_ncu_metrics(struct arena *arena, const struct metric_set *wanted,
                               counter_filter *chip_has, void *context);

/* The whole command that would collect the wanted metrics, with ncu or, where the profile came from
 * it, nvprof. NULL where no counter gives any of them. */
const char *import_command_for(struct arena *arena, const struct profile *profile,
                               const struct metric_set *wanted);

/* Joins what one more file of the same run has given to the profile. */
bool import_add_part(struct arena *arena, struct profile *profile, const struct profile *part,
                     const char *name, struct error *error);
