#include "cli/results.h"

#include "view/report.h"

#define FIELD(name) offsetof(struct report_options, name)

const struct option_group table_options = {
    "Table",
    (const struct option[]){
        {"sort", 's', OPTION_CHOICE, FIELD(sort), "WEIGHT",
         "self: a function's own (default); total: with all that it calls",
         .choices = (const char *const[]){"self", "total", NULL}},
        {"limit", 'n', OPTION_INTEGER, FIELD(limit), "ROWS", "30, or all in JSON; 0 for all"},
        {"json", 0, OPTION_FLAG, FIELD(json), .help = "write JSON, in nanoseconds and bytes"},
        {0},
    },
};

struct results *results_open(const char *path, const struct file_owner *owner, GError **error)
{
    AUTO(results) results = g_new0(struct results, 1);
    results->destination = destination_open(path, owner, error);
    results->file = results->destination ? destination_begin(results->destination, error) : NULL;
    if (!results->file)
        return NULL;
    results->out = sink_new(results->file, NULL, false);
    return g_steal_pointer(&results);
}

bool results_finish(struct results *results, GError **error)
{
    return sink_finish(results->out, error) && new_file_commit(results->file, error);
}

void results_free(struct results *results)
{
    g_clear_pointer(&results->out, sink_free);
    g_clear_pointer(&results->file, new_file_free);
    g_clear_pointer(&results->destination, destination_free);
    g_free(results);
}
