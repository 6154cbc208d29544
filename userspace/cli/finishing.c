#include "cli/finishing.h"

#include "agent/features.h"
#include "base/log.h"
#include "base/text.h"
#include "binary/debuginfod.h"
#include "profile/privacy.h"
#include "profile/sources.h"
#include "unwind/late_names.h"

struct finishing {
    const struct finishing_settings *settings;
    const struct file_owner *caller;
    uint32_t features;
    char **folders;
    struct debuginfod *servers;
    struct late_names *names;
    unsigned libraries_named;
};

#define FIELD(name) offsetof(struct finishing_settings, name)

const struct option_group naming_options = {
    "Names for stripped code",
    (const struct option[]){
        {"debug-dir", 0, OPTION_REPEATED, FIELD(debug_dirs), "DIR",
         "add names and lines from the debug files or unstripped programs in this folder"},
        {"debuginfod", 0, OPTION_LIST, FIELD(debuginfod_urls), "URL",
         "the same from this server, which learns the build ids"},
        {0},
    },
};

const struct option_group finishing_options = {
    "Contents",
    (const struct option[]){
        {"embed-sources", 0, OPTION_FLAG, FIELD(embeds_sources), NULL,
         "put the text of source files into JSON"},
        {"features", 0, OPTION_LIST, FIELD(features), "privacy",
         "leave out label text, tags, and markers' strings, paths and peers"},
        {0},
    },
};

static bool prepare(struct finishing *finishing, GError **error)
{
    const struct finishing_settings *settings = finishing->settings;
    g_autofree char *features = settings->features ? g_strjoinv(",", settings->features) : NULL;
    if (features && !features_apply(features, false, &finishing->features, error))
        return false;
    for (char **folder = settings->debug_dirs; folder && *folder; folder++) {
        if (access(*folder, R_OK) != 0)
            return fail_errno(error, "--debug-dir: cannot read %s", *folder);
    }
    if (!settings->debuginfod_urls)
        return true;
    text_list_append(&finishing->folders, debuginfod_cache_folder());
    return (finishing->servers = debuginfod_open(settings->debuginfod_urls, error));
}

struct finishing *finishing_new(const struct finishing_settings *settings,
                                const struct file_owner *caller, GError **error)
{
    AUTO(finishing) finishing = g_new(struct finishing, 1);
    *finishing = (struct finishing){settings, caller, .folders = g_strdupv(settings->debug_dirs)};
    return prepare(finishing, error) ? g_steal_pointer(&finishing) : NULL;
}

void finishing_free(struct finishing *finishing)
{
    if (finishing->names && !finishing->libraries_named)
        log_warning("found no debug file with the build id of a binary that lacks lines");
    g_clear_pointer(&finishing->names, late_names_free);
    g_clear_pointer(&finishing->servers, debuginfod_close);
    g_strfreev(finishing->folders);
    g_free(finishing);
}

static void add_names(struct finishing *finishing, struct profile *profile)
{
    if (finishing->servers) {
        g_autoptr(GPtrArray) build_ids = late_names_wanted(profile);
        for (guint i = 0; i < build_ids->len; i++)
            debuginfod_fetch(finishing->servers, build_ids->pdata[i]);
        /* It has searched the cache as that was before. */
        g_clear_pointer(&finishing->names, late_names_free);
    }
    finishing->names = finishing->names ?: late_names_new(finishing->folders);
    finishing->libraries_named += late_names_add(finishing->names, profile);
}

static void name_window(void *finishing, struct profile *window)
{
    add_names(finishing, window);
}

void finishing_name_windows(struct finishing *finishing, struct selection *selection)
{
    selection->amend = finishing->folders ? name_window : NULL;
    selection->amend_context = finishing;
}

void finishing_apply(struct finishing *finishing, struct profile *profile)
{
    if (finishing->folders)
        add_names(finishing, profile);
    if (finishing->settings->embeds_sources)
        profile_embed_sources(profile, finishing->caller);
    if (features_have(finishing->features, FEATURE_PRIVACY))
        profile_make_private(profile);
}
