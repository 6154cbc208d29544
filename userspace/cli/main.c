#include <bpf/libbpf.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "binary/binary.h"
#include "capture/support.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "cli/parser.h"
#include "store/window.h"

static const struct cli_command *find_command(const char *name, GError **error)
{
    struct suggestion suggestion = {name};
    for (const struct cli_command *const *command = cli_commands; *command; command++) {
        if (g_str_equal((*command)->name, name))
            return *command;
        suggestion_consider(&suggestion, (*command)->name);
    }
    if (suggestion.best)
        fail_usage(error, "there is no command '%s'; did you mean '%s'?", name, suggestion.best);
    else
        fail_usage(error, "there is no command '%s'; to profile that program, put -- before it",
                   name);
    return NULL;
}

static bool read_id(const char *variable, guint64 *id)
{
    const char *text = g_getenv(variable);
    return text && g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX - 1, id, NULL);
}

static bool find_sudo_caller(struct file_owner *caller)
{
    guint64 uid = 0;
    guint64 gid = 0;
    if (geteuid() != 0 || !read_id("SUDO_UID", &uid) || !read_id("SUDO_GID", &gid) || uid == 0)
        return false;
    *caller = (struct file_owner){uid, gid};
    return true;
}

static int run_command(const struct cli_command *command, bool was_named, char **arguments,
                       GError **error)
{
    struct parsed parsed;
    struct file_owner caller;
    int status = EXIT_SUCCESS;
    if (!parser_run(&parsed, command, arguments, error)) {
        status = ERROR_USAGE;
    } else if (parsed.general.help && was_named) {
        help_print_command(command);
    } else if (parsed.general.help) {
        help_print_overview();
    } else {
        log_set_level(parsed.general.verbose - parsed.general.quiet);
        parsed.invocation.caller = find_sudo_caller(&caller) ? &caller : NULL;
        status = command->run(parsed.settings, &parsed.invocation, error);
    }
    parser_clear(&parsed);
    return status;
}

static void print_version(void)
{
    printf("cprof " CPROF_VERSION "\nWindow format %d, libbpf %s\n", WINDOW_VERSION,
           libbpf_version_string());
    g_autofree char *features = support_describe_features();
    puts(features);
}

/* What `make install` puts into files. */
static bool print_document(const char *name)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } documents[] = {
        {"manual", manual_print_page}, {"bash", manual_print_bash}, {"zsh", manual_print_zsh}};
    for (size_t i = 0; i < G_N_ELEMENTS(documents); i++) {
        if (g_strcmp0(name, documents[i].name) == 0) {
            documents[i].print();
            return true;
        }
    }
    return false;
}

static int dispatch(char **arguments, GError **error)
{
    const char *first = arguments[0] ? arguments[0] : "-";
    if (g_str_equal(first, "--version") || g_str_equal(first, "-V")) {
        print_version();
        return EXIT_SUCCESS;
    }
    if (first[0] == '-')
        return run_command(cli_commands[0], false, arguments, error);
    bool wants_help = g_str_equal(first, "help");
    if (wants_help && print_document(arguments[1]))
        return EXIT_SUCCESS;
    const char *name = wants_help ? arguments[1] : first;
    const struct cli_command *command = name ? find_command(name, error) : cli_commands[0];
    if (!command)
        return ERROR_USAGE;
    return run_command(command, name, wants_help ? (char *[]){"--help", NULL} : arguments + 1,
                       error);
}

int main(int argc, char **argv)
{
    binary_reader_serve_if_child(argc, argv);
    g_autoptr(GError) error = NULL;
    int status = dispatch(argv + 1, &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        fail_errno(&error, "cannot write to standard output");
    if (!error)
        return status;
    log_error("%s", error->message);
    return error->domain == CPROF_ERROR ? error->code : ERROR_FAILED;
}
