#include "roofs/choice.h"

#include <strings.h>

#include "base/number.h"
#include "import/machine_file.h"
#include "record/saved.h"

#define MOST_CANDIDATES_SHOWN 4

static const char *describe(const struct gpu_identity *gpu, struct arena *arena)
{
    const char *name = gpu->name ? gpu->name : "a GPU";
    if (known(gpu->sms))
        return arena_printf(arena, "%s with %.0f SMs", name, gpu->sms);
    if (known(gpu->capability))
        return arena_printf(arena, "%s of compute capability %.1f", name, gpu->capability / 10);
    return name;
}

static struct roofs roofs_of(const struct card *card, const struct gpu_identity *gpu,
                             const struct machine *measured, struct arena *arena)
{
    string_list warnings = {0};
    struct roofs roofs = roofs_choose(card, measured ? measured : saved_find(gpu, &warnings, arena),
                                      bundled_find(gpu, arena));
    for (size_t i = 0; i < warnings.count; i++)
        *LIST_ADD(arena, roofs.notes) = warnings.items[i];
    if (card->note)
        *LIST_ADD(arena, roofs.notes) = card->note;
    if (roofs_are_estimated(&roofs))
        *LIST_ADD(arena, roofs.notes) =
            "The catalog does not list this GPU, so the roofs that were not measured are estimates "
            "from its architecture, SM count and clocks.";
    return roofs;
}

static bool from_machine(const struct roof_request *request, const struct gpu_identity *gpu,
                         struct roofs *roofs, struct arena *arena, struct error *error)
{
    machine_list machines = {0};
    if (!import_machine_file(request->machine, &machines, arena, error))
        return false;
    size_t match = machines.count;
    for (size_t i = 0; i < machines.count; i++) {
        const struct gpu_identity *own = &machines.items[i]->gpu;
        bool very_gpu = gpu && gpu->uuid && own->uuid && strcasecmp(gpu->uuid, own->uuid) == 0;
        if (very_gpu || (match == machines.count && (!gpu || gpu_same_model(gpu, own))))
            match = i;
    }
    if (machines.count == 0)
        return FAIL(error, STATUS_BAD_INPUT, "%s holds no machine record.", request->machine);

    const char *mismatch = NULL;
    bool matched = match != machines.count;
    const struct machine *machine = machines.items[matched ? match : 0];
    if (gpu && !matched) {
        mismatch =
            arena_printf(arena, "%s measures %s, but the profile ran on %s.", request->machine,
                         describe(&machine->gpu, arena), describe(gpu, arena));
        if (!request->force)
            return FAIL(error, STATUS_BAD_INPUT,
                        "%s\nMeasure that GPU, or pass --force to use these roofs anyway.",
                        mismatch);
    }
    *roofs = roofs_of(catalog_identify(&machine->gpu, arena), &machine->gpu, machine, arena);
    if (mismatch)
        *LIST_ADD(arena, roofs->notes) = mismatch;
    return true;
}

/* The catalog's names are not the driver's, so only the figures are compared. */
static bool card_fits(const struct card *card, const struct gpu_identity *gpu, struct arena *arena)
{
    struct gpu_identity figures = *gpu;
    figures.name = NULL;
    figures.bus_bits = catalog_identify(gpu, arena)->gpu.bus_bits;
    return gpu_same_model(&figures, &card->gpu);
}

static bool from_name(const char *name, const struct gpu_identity *gpu, struct roofs *roofs,
                      struct arena *arena, struct error *error)
{
    const struct card *card;
    if (!catalog_find(name, &card, arena, error))
        return false;
    *roofs = roofs_of(card, &card->gpu, NULL, arena);
    if (gpu && !card_fits(card, gpu, arena))
        *LIST_ADD(arena, roofs->notes) =
            arena_printf(arena, "These are the roofs of %s, but the profile ran on %s.",
                         card_label(card, arena), describe(gpu, arena));
    return true;
}

static const char *ask_for_card(const struct gpu_identity *gpu, struct arena *arena)
{
    struct text text = {0};
    text_add(&text, "The file does not settle which GPU it ran on");
    card_list cards = known(gpu->capability) ? catalog_candidates(gpu, arena) : (card_list){0};
    for (size_t i = 0; i < cards.count && i < MOST_CANDIDATES_SHOWN; i++)
        text_printf(&text, "%s%s", i ? ", " : ". Of the listed GPUs, it fits ",
                    card_label(cards.items[i], arena));
    text_printf(&text, "%s. Name it with --gpu NAME, from the list of the gpus command.",
                cards.count > MOST_CANDIDATES_SHOWN ? " and others" : "");
    return text_finish(&text, arena);
}

bool roofs_for_request(const struct roof_request *request, const struct gpu_identity *gpu,
                       struct roofs *roofs, struct arena *arena, struct error *error)
{
    if (request->machine && request->gpu)
        return FAIL(error, STATUS_BAD_INPUT, "--machine and --gpu both give the roofs. Pass one.");
    if (request->machine)
        return from_machine(request, gpu, roofs, arena, error);
    if (request->gpu)
        return from_name(request->gpu, gpu, roofs, arena, error);

    if (!gpu) {
        const struct machine *bundled = bundled_find(NULL, arena);
        if (!bundled)
            return FAIL(error, STATUS_BAD_INPUT, "Name a GPU with --gpu NAME or --machine FILE.");
        *roofs = roofs_of(catalog_identify(&bundled->gpu, arena), &bundled->gpu, NULL, arena);
        *LIST_ADD(arena, roofs->notes) = arena_printf(
            arena, "No GPU was named, so the roofs are those of the %s. Choose with --gpu NAME.",
            bundled->gpu.name);
        return true;
    }

    const struct card *card = catalog_identify(gpu, arena);
    *roofs = roofs_of(card, gpu->name ? gpu : &card->gpu, NULL, arena);
    if (!card->listed && !gpu->name)
        *LIST_ADD(arena, roofs->notes) = ask_for_card(gpu, arena);
    return true;
}
