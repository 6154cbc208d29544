#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "binary/binary.h"
#include "cli/help.h"
#include "cli/parser.h"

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

static int dispatch(char **arguments, GError **error)
{
    const char *first = arguments[0] ? arguments[0] : "-";
    if (g_str_equal(first, "--version") || g_str_equal(first, "-V"))
        return puts("cprof " CPROF_VERSION) < 0;
    if (first[0] == '-')
        return run_command(cli_commands[0], false, arguments, error);
    bool wants_help = g_str_equal(first, "help");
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
