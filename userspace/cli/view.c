#include <stdio.h>

#include "cli/filter_options.h"
#include "export/format.h"
#include "view/query.h"
#include "view/server.h"
#include "view/site.h"

#define PROFILE_NAME "profile"

struct view_settings {
    struct reading_settings reading;
    int64_t port;
};

static const struct option_group options = {
    "Server",
    (const struct option[]){
        {"port", 0, OPTION_INTEGER, offsetof(struct view_settings, port), "PORT",
         "on 127.0.0.1 (default: any that is free)", 0, UINT16_MAX},
        {0},
    },
};

static void announce_and_serve(const struct private_server *server, const char *address)
{
    puts(address);
    fflush(stdout);
    private_server_run(server, g_getenv("SUDO_USER") ?: g_get_user_name());
}

static void send_file(void *bytes, struct http_request *request, const char *path)
{
    if (g_str_equal(path, PROFILE_NAME))
        site_send_profile(request, bytes);
}

static bool hand_over(const char *path, unsigned port, GError **error)
{
    char *contents = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &contents, &size, NULL))
        return fail_errno(error, "cannot read %s", path);
    g_autoptr(GBytes) bytes = g_bytes_new_take(contents, size);
    AUTO(private_server) server = private_server_new(port, send_file, bytes, error);
    if (!server)
        return false;
    g_autofree char *url = private_server_url(server);
    g_autofree char *escaped = g_uri_escape_string(url, NULL, FALSE);
    g_autofree char *address = g_strconcat(VIEWER_ORIGIN "/from-url/", escaped, PROFILE_NAME, NULL);
    announce_and_serve(server, address);
    return true;
}

static bool view(const struct view_settings *settings, const struct invocation *invocation,
                 GError **error)
{
    const char *const *paths = reading_paths(&settings->reading, invocation);
    g_autofree char *state = query_write(&settings->reading.terms, error);
    if (!state)
        return false;
    bool gzip = false;
    if (*paths && export_format_of_path(*paths, &gzip) == export_format_default()) {
        if (paths[1] || *state)
            return fail_usage(error, "a JSON file is handed over alone and whole, without filters");
        return hand_over(*paths, settings->port, error);
    }
    AUTO(site) site = site_new(*paths ? paths : reader_default_paths, error);
    AUTO(private_server)
    server = site ? private_server_new(settings->port, site_answer, site, error) : NULL;
    if (!server)
        return false;
    g_autofree char *url = private_server_url(server);
    g_autofree char *address = g_strconcat(url, *state ? "#" : "", state, NULL);
    announce_and_serve(server, address);
    return true;
}

static int run(void *settings, const struct invocation *invocation, GError **error)
{
    return view(settings, invocation, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command view_command = {
    .name = "view",
    .usage = "[DATA | FILE.json.gz] [options]",
    .summary = "Explore the history in a browser",
    .details =
        "DATA is one or more data folders (./cprof.data) or .cprof files. It prints the page's\n"
        "address, and filters only set what the page shows first. A JSON file is handed to\n"
        "the Firefox Profiler instead.\n",
    .settings_size = sizeof(struct view_settings),
    .groups = {{&options}, READING_GROUPS},
    .run = run,
};
