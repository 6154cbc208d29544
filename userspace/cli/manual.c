#include "cli/manual.h"

#include <stdio.h>

#include "base/version.h"
#include "cli/command.h"

#define COMMANDS_FOREACH(command)                                                                  \
    for (const struct cli_command *const *command = cli_commands; *command; command++)

/* Of struct option, the general ones last. */
static GPtrArray *options_of(const struct cli_command *command)
{
    GPtrArray *all = g_ptr_array_new();
    for (const struct option_use *use = command->groups;; use++) {
        for (const struct option *option = (use->group ?: &general_options)->options; option->name;
             option++)
            g_ptr_array_add(all, (void *)option);
        if (!use->group)
            return all;
    }
}

static void print_roff(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '-' || *text == '\\')
            fputs(*text == '-' ? "\\-" : "\\e", stdout);
        else
            putchar(*text);
        if (*text == '\n')
            fputs("\\&", stdout);
    }
    putchar('\n');
}

static void print_group(const struct option_group *group)
{
    for (const struct option *option = group->options; option->name; option++) {
        g_autofree char *letter = option->letter ? g_strdup_printf("-%c, ", option->letter) : NULL;
        g_autofree char *head =
            g_strdup_printf("%s--%s %s", letter ?: "", option->name, option->value ?: "");
        fputs(".TP\n.B\n", stdout);
        print_roff(g_strchomp(head));
        print_roff(option->help);
    }
}

static void print_command(const struct cli_command *command)
{
    g_autofree char *usage = g_strdup_printf("cprof %s %s", command->name, command->usage);
    printf(".SH \"CPROF %s\"\n.B\n", command->name);
    print_roff(usage);
    puts(".PP");
    print_roff(command->summary);
    for (const struct option_use *use = command->groups; use->group; use++) {
        printf(".SS \"%s\"\n", use->group->title);
        print_group(use->group);
    }
    if (command->details) {
        puts(".PP\n.nf");
        print_roff(command->details);
        puts(".fi");
    }
}

void manual_print_page(void)
{
    puts(".TH CPROF 1 \"\" \"cprof " CPROF_VERSION "\"\n.nh\n.ad l\n.SH NAME\n"
         "cprof \\- continuous profiler for every process on a host\n.SH DESCRIPTION\n"
         "cprof samples stacks with eBPF, keeps them as windows in a data folder, and writes "
         "profiles "
         "for the Firefox Profiler and other tools. Recording needs root.");
    COMMANDS_FOREACH(command)
    print_command(*command);
    puts(".SH \"OPTIONS OF EVERY COMMAND\"");
    print_group(&general_options);
    puts(".SH ENVIRONMENT\nEvery long option is also a variable, such as CPROF_FREQUENCY. The "
         "command "
         "line wins.\n.SH \"EXIT STATUS\"\n0 on success, 1 on a failure, 2 on a wrong call. With a "
         "command to run, its own.\n.SH \"SEE ALSO\"\nThe pages in share/doc/cprof.");
}

static void print_command_names(void)
{
    COMMANDS_FOREACH(command)
    printf("%s ", (*command)->name);
}

static void print_bash_case(const struct cli_command *command, const char *pattern)
{
    g_autoptr(GPtrArray) options = options_of(command);
    printf("    %s)\n        case $previous in\n", pattern);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < options->len; i++) {
        const struct option *option = options->pdata[i];
        g_string_append_printf(names, "--%s ", option->name);
        g_autofree char *choices =
            option->choices ? g_strjoinv(" ", (char **)option->choices) : NULL;
        if (choices)
            printf("        --%s) words='%s' ;;\n", option->name, choices);
    }
    printf("        *) [[ $word != -* ]] || words='%s' ;;\n        esac ;;\n", names->str);
}

void manual_print_bash(void)
{
    puts("_cprof() {\n    local word=$2 previous=$3 words=\n    case ${COMP_WORDS[1]} in");
    for (const struct cli_command *const *command = cli_commands + 1; *command; command++)
        print_bash_case(*command, (*command)->name);
    print_bash_case(cli_commands[0], "*");
    fputs("    esac\n    [[ $COMP_CWORD != 1 || $word == -* ]] || words='", stdout);
    print_command_names();
    puts("'\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
         "complete -o default -F _cprof cprof");
}

static void print_zsh_case(const struct cli_command *command, const char *pattern)
{
    g_autoptr(GPtrArray) options = options_of(command);
    printf("%s)\n    _arguments -S", pattern);
    for (guint i = 0; i < options->len; i++) {
        const struct option *option = options->pdata[i];
        g_autoptr(GString) help = g_string_new(option->help);
        g_string_replace(help, "[", "\\[", 0);
        g_string_replace(help, "]", "\\]", 0);
        g_autofree char *choices =
            option->choices ? g_strjoinv(" ", (char **)option->choices) : NULL;
        g_autofree char *value = choices
                                     ? g_strdup_printf(":value:(%s)", choices)
                                     : g_strdup(option->kind == OPTION_FLAG ? "" : ":value:_files");
        g_autofree char *spec = g_strdup_printf("*--%s[%s]%s", option->name, help->str, value);
        g_autofree char *quoted = g_shell_quote(spec);
        printf(" \\\n        %s", quoted);
    }
    printf(" \\\n        '*:argument:_files' ;;\n");
}

void manual_print_zsh(void)
{
    fputs("#compdef cprof\nif (( CURRENT == 2 )) && [[ $PREFIX != -* ]]; then\n    compadd ",
          stdout);
    print_command_names();
    puts("\n    return\nfi\ncase $words[2] in");
    for (const struct cli_command *const *command = cli_commands + 1; *command; command++)
        print_zsh_case(*command, (*command)->name);
    g_assert(cli_commands[0]);
    print_zsh_case(cli_commands[0], "*");
    puts("esac");
}
