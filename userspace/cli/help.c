#include "cli/help.h"

#include <stdio.h>

#define LINE_WIDTH 100
#define HELP_COLUMN 30

/* Wraps at the right margin, with the cursor already at `indent`. */
static void print_wrapped(const char *text, int indent)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int column = indent;
    for (char **word = words; *word; word++) {
        if (column > indent && column + 1 + (int)strlen(*word) > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%s", column > indent ? " " : "", *word);
    }
    putchar('\n');
}

static void print_group(const struct option_group *group)
{
    printf("\n%s:\n", group->title);
    for (const struct option *option = group->options; option->name; option++) {
        int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        column += printf("--%s", option->name);
        if (option->value)
            column += printf(" %s", option->value);
        if (column > HELP_COLUMN - 2) {
            putchar('\n');
            column = 0;
        }
        printf("%*s", HELP_COLUMN - column, "");
        print_wrapped(option->help, HELP_COLUMN);
    }
}

static void print_options(const struct cli_command *command)
{
    for (const struct option_use *use = command->groups; use->group; use++)
        print_group(use->group);
    print_group(&general_options);
    puts("\nEvery long option is also a variable, such as CPROF_QUIET; the command line wins.");
    if (command->details)
        printf("\n%s", command->details);
}

void help_print_command(const struct cli_command *command)
{
    printf("Usage: cprof %s %s\n\n%s.\n", command->name, command->usage, command->summary);
    print_options(command);
}

void help_print_overview(void)
{
    const struct cli_command *record = cli_commands[0];
    printf("Usage: cprof [%s] %s\n       cprof COMMAND [options]\n\nCommands:\n", record->name,
           record->usage);
    for (const struct cli_command *const *command = cli_commands; *command; command++)
        printf("  %-8s %s\n", (*command)->name, (*command)->summary);
    puts("\n'cprof COMMAND --help' lists a command's options. These are for recording.");
    print_options(record);
}
