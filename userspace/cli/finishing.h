/* What can be added to stored windows, or left out of them, on their way out. */
#pragma once

#include "base/file.h"
#include "cli/option.h"
#include "store/selection.h"

struct finishing_settings {
    char **debug_dirs;
    char **debuginfod_urls;
    bool embeds_sources;
    char **features;
};

/* Both fill that struct. */
extern const struct option_group naming_options;
extern const struct option_group finishing_options;

struct finishing;

struct finishing *finishing_new(const struct finishing_settings *settings,
                                const struct file_owner *caller, GError **error);
void finishing_free(struct finishing *finishing);
DEFINE_AUTO(finishing)

/* Has names added to each of the selection's windows before the filters see it. */
void finishing_name_windows(struct finishing *finishing, struct selection *selection);
void finishing_apply(struct finishing *finishing, struct profile *profile);
