#include "report/views/profile/analysis.h"

#include <string.h>

#include "base/number.h"
#include "diagnose/step/step.h"
#include "report/text/prose.h"
#include "report/views/profile/kernel/kernel.h"
#include "report/views/profile/opening.h"
#include "report/views/profile/roofline.h"
#include "report/views/profile/roofs.h"
#include "report/views/profile/run.h"
#include "report/views/profile/step.h"
#include "report/views/profile/table.h"
#include "report/views/profile/timeline.h"

/* What fits a screen. */
#define TERMINAL_ROWS 10
#define TERMINAL_OPERATORS 6
#define TERMINAL_RANGES 5
#define SELECTED_KERNELS 3
#define LONGEST_UNASKED_COMMAND 160
/* Charts for each of thousands of kernels would make the page too heavy to open. */
#define KERNELS_IN_FULL 200

/* With operators, they lead and the kernels follow in brief. */
static bool leads(const struct entries *entries)
{
    return entries->operators || entries->analysis->operators.count == 0;
}

static bool has_plan(const struct analysis *analysis)
{
    return analysis->step && known(analysis->step->typical_s) && !kernels_lead_step(analysis->step);
}

/* A step of the user's own kernels has no other plan than their changes. */
static bool kernels_replace_plan(const struct entries *entries)
{
    const struct step *step = entries->analysis->step;
    return step && known(step->typical_s) &&
           (step->findings.count == 0 || kernels_lead_step(step)) &&
           entries_lead_with_own_kernel(entries);
}

/* How many of them get their own section in a terminal. */
static size_t count_in_terminal(const struct entries *entries)
{
    size_t count = entries->list->count;
    if (!leads(entries))
        return 0;
    bool brief = entries->layout->candidate || kernels_replace_plan(entries);
    if (entries->layout->why || (count == 1 && !brief))
        return count;
    return entries->layout->selected ? SELECTED_KERNELS : 0;
}

static void add_table(const struct entries *entries)
{
    const char *name = entries->operators ? "operator-summary" : "summary";
    struct section *section = document_section(entries->document, entries_id(entries, name), NULL);
    size_t count = entries->list->count;
    size_t rows = entries->layout->why ? count
                  : !leads(entries)    ? 0
                  : entries->operators ? TERMINAL_OPERATORS
                                       : TERMINAL_ROWS;
    section->page_title = entries->operators ? "Operators" : "Kernels";
    section->hidden = rows && count > 1 ? 0 : HIDDEN_IN_TERMINAL;
    if (!leads(entries))
        totals_view(section, entries->analysis);
    entries_table(section, entries, rows);
    /* A plan is silent on an operator that no change of its own would touch. */
    const struct kernel *top = count ? entries->sorted[0] : NULL;
    if (entries->operators && top && top->advice && has_plan(entries->analysis) &&
        !kernels_replace_plan(entries) && count_in_terminal(entries) == 0)
        next_change_view(section, top, NULL)->hidden = HIDDEN_IN_PAGE;
}

static void add_ranges(const struct entries *entries)
{
    static const struct column COLUMNS[] = {{.title = "Range", .shrinks = true},
                                            {.title = "Launches"},
                                            {.title = "Time"},
                                            {.title = "Share"},
                                            {.title = "To save"}};
    const struct analysis *analysis = entries->analysis;
    if (analysis->ranges.count < 2 || entries->operators)
        return;
    struct section *section =
        document_section(entries->document, entries_id(entries, "ranges"), "NVTX ranges");
    struct table *table = section_table(section, COLUMNS, COUNT_OF(COLUMNS))->table;
    for (size_t i = 0; i < analysis->ranges.count; i++) {
        const struct range_total *range = &analysis->ranges.items[i];
        table_row(table)->hidden =
            i < TERMINAL_RANGES || entries->layout->why ? 0 : HIDDEN_IN_TERMINAL;
        table_text(table, range->name)->full = range->name;
        table_number(table, range->launches, UNIT_COUNT);
        table_number(table, range->time_s, UNIT_SECONDS);
        table_number(table, range->time_share, UNIT_SHARE);
        table_number(table, range->saving_s, UNIT_SECONDS);
    }
}

/* Gives the section, which is hidden if no kernel has a place on either chart. */
static const struct section *add_rooflines(const struct entries *entries)
{
    struct section *section =
        document_section(entries->document, entries_id(entries, "charts"), "Roofline");
    struct analysis plotted = *entries->analysis;
    plotted.kernels = *entries->list;
    roofline_view(section, &plotted, entries->links, entries->layout->prefix);
    section->hidden = HIDDEN_IN_TERMINAL | (section->blocks.count ? 0 : HIDDEN_IN_PAGE);
    return section;
}

/* For each of the entries, the first of the section's charts that has a point for it, or NULL. */
static const struct chart **charts_of_entries(const struct entries *entries,
                                              const struct section *section)
{
    const struct chart **charts =
        ARENA_NEW(entries->document->arena, const struct chart *, entries->list->count + 1);
    for (size_t i = section ? section->blocks.count : 0; i-- > 0;) {
        const struct chart *chart = section->blocks.items[i]->chart;
        for (size_t j = 0; chart && j < chart->series.count; j++) {
            const struct series *series = chart->series.items[j];
            /* A series has its points in the order of the list. */
            for (size_t k = 0, next = 0; k < entries->list->count && next < series->points.count;
                 k++)
                if (series->points.items[next].link == entries->links[k]) {
                    charts[k] = chart;
                    next++;
                }
        }
    }
    return charts;
}

static void add_measured_bytes(struct section *section, const struct kernel *kernel,
                               const struct operator_detail *detail)
{
    if (known(detail->measured_bytes) && kernel_is_estimated(kernel, "bytes.dram"))
        section_text(section, TONE_PLAIN,
                     "The bytes above are its model's. DRAM was measured to move %s.",
                     SHOW(detail->measured_bytes, UNIT_BYTES));
}

static void add_each(const struct entries *entries, const struct section *rooflines,
                     const struct chart *timeline)
{
    struct section *heading = document_section(
        entries->document, entries_id(entries, entries->operators ? "operators" : "kernels"), NULL);
    heading->page_title = entries->operators ? "Each operator" : "Each kernel";
    heading->hidden = HIDDEN_IN_TERMINAL;
    const struct chart **charts = charts_of_entries(entries, rooflines);
    for (size_t i = 0; i < entries->list->count; i++) {
        const struct kernel *kernel = entries->sorted[i];
        bool brief = i >= KERNELS_IN_FULL ||
                     (!leads(entries) && !kernel->breakdown.count && !kernel->lines.count);
        struct section *section =
            kernel_view(entries->document, kernel, entries_link(entries, kernel),
                        brief ? NULL : &entries->analysis->source_text);
        section->title = entries_title(entries, kernel);
        section->hidden = i < count_in_terminal(entries) ? 0 : HIDDEN_IN_TERMINAL;
        if (entries->operators)
            add_measured_bytes(section, kernel,
                               &entries->analysis->step->details[kernel - entries->list->items]);
        const struct chart *chart = charts[kernel - entries->list->items];
        if (chart)
            section_link(section, chart->id,
                         chart->x.unit == UNIT_FLOP_PER_BYTE ? "Show on the roofline"
                                                             : "Show on the bandwidth chart");
        if (timeline && i < KERNELS_IN_FULL)
            section_link(section, timeline->id, "Show on the timeline");
    }
}

/* A list of metrics runs to thousands of characters, so it waits to be asked for. */
static void add_lacking(struct section *section, const struct entries *entries)
{
    const struct analysis *analysis = entries->analysis;
    if (analysis->lacking.count == 0 || analysis->step || entries->layout->candidate)
        return;
    const char *lacks = arena_printf(section->arena, "The profile lacks %s.",
                                     listed(section->arena, &analysis->lacking));
    bool is_long = analysis->command && strlen(analysis->command) > LONGEST_UNASKED_COMMAND;
    bool printed = analysis->command && (!is_long || entries->layout->why);
    const char *lead_in = analysis->collection.in_process
                              ? " This collects what is missing, from a script that does the same "
                                "work without the package:"
                              : " This collects what is missing:";
    section_text(section, TONE_WARNING, "%s%s", lacks,
                 printed   ? lead_in
                 : is_long ? " Add --why for the command that collects what is missing."
                           : "")
        ->hidden = is_long ? HIDDEN_IN_PAGE : 0;
    if (printed)
        section_command(section, analysis->command)->hidden = is_long ? HIDDEN_IN_PAGE : 0;
    if (!is_long)
        return;
    section_text(section, TONE_WARNING, "%s", lacks)->hidden = HIDDEN_IN_TERMINAL;
    struct block *fold =
        section_group(section, BLOCK_FOLD, NULL, "The command that collects what is missing");
    fold->hidden = HIDDEN_IN_TERMINAL;
    section_command(fold->inner, analysis->command);
}

static void add_notes(const struct entries *entries)
{
    const struct analysis *analysis = entries->analysis;
    struct section *section =
        document_section(entries->document, entries_id(entries, "roofs"), NULL);
    section->page_title = "Roofs and sources";
    section_text(section, TONE_MUTED, "%s", roofs_sources(analysis, section->arena));
    for (size_t i = 0; i < analysis->notes.count; i++)
        section_text(section, TONE_MUTED, "%s", analysis->notes.items[i]);
    add_lacking(section, entries);
    struct block *fold = section_group(section, BLOCK_FOLD, NULL, "The roofs in use");
    fold->hidden = entries->layout->why ? 0 : HIDDEN_IN_TERMINAL;
    if (roofs_table(fold->inner, &analysis->roofs)->table->rows.count == 0)
        fold->hidden = HIDDEN_IN_TERMINAL | HIDDEN_IN_PAGE;
    if (count_in_terminal(entries) == 0)
        section_text(section, TONE_MUTED, "%s, --html FILE the charts.",
                     entries->layout->candidate
                         ? "--why shows the candidate in full with the arithmetic"
                         : "--kernel NAME shows one in full, --why the arithmetic")
            ->hidden = HIDDEN_IN_PAGE;
}

/* The page has room for it in its opening. */
static void add_rest_of_run(const struct entries *entries)
{
    if (has_plan(entries->analysis))
        return;
    struct section *section = document_section(entries->document, entries_id(entries, "run"), NULL);
    section->hidden = HIDDEN_IN_PAGE;
    run_view(section, entries->analysis, RUN_AFTER_KERNELS, 0);
}

static void add_opening(const struct entries *entries)
{
    const struct analysis *analysis = entries->analysis;
    const struct analysis_layout *layout = entries->layout;
    struct section *section =
        document_section(entries->document, entries_id(entries, analysis->step ? "step" : "answer"),
                         layout->prefix[0] ? analysis->gpu.name : NULL);
    doubts_view(section, entries);
    if (analysis->step && known(analysis->step->typical_s))
        plan_view(section, analysis->step, layout->why);
    if (!entries->operators && !layout->candidate)
        totals_view(section, analysis);
    if (!has_plan(analysis))
        run_view(section, analysis, RUN_BEFORE_KERNELS, 0);
    if (!has_plan(analysis) || kernels_replace_plan(entries))
        leading_changes_view(section, entries,
                             count_in_terminal(entries) == 0 ||
                                 (layout->why && entries->list->count > 1));
    if (!has_plan(analysis))
        run_view(section, analysis, RUN_AFTER_KERNELS, HIDDEN_IN_TERMINAL);
}

void analysis_view(struct document *document, const struct analysis *analysis,
                   const struct analysis_layout *layout)
{
    struct entries kernels = entries_of(document, analysis, layout, false);
    struct entries leading =
        analysis->operators.count ? entries_of(document, analysis, layout, true) : kernels;
    entries_csv(&leading);
    add_opening(&leading);
    if (analysis->step)
        step_view(&leading);
    if (leading.operators)
        modules_view(&leading);
    add_table(&leading);
    add_ranges(&leading);
    const struct chart *timeline = timeline_view(&kernels);
    const struct section *rooflines = add_rooflines(&leading);
    add_each(&leading, rooflines, leading.operators ? NULL : timeline);
    if (leading.operators) {
        add_table(&kernels);
        add_each(&kernels, NULL, timeline);
    }
    add_rest_of_run(&leading);
    audit_view(document, analysis, entries_id(&leading, "audit"), layout->why);
    add_notes(&leading);
}
