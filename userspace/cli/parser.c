#include "cli/parser.h"

#include "base/array.h"
#include "base/text.h"

/* An option together with the struct that it writes to. */
struct slot {
    const struct option *option;
    void *settings;
    bool given;
};

static void add_slots(GArray *slots, const struct option_group *group, void *settings)
{
    for (const struct option *option = group->options; option->name; option++)
        g_array_append_vals(slots, &(struct slot){option, settings}, 1);
}

static GArray *list_slots(struct parsed *parsed)
{
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(struct slot));
    for (const struct option_use *use = parsed->command->groups; use->group; use++)
        add_slots(slots, use->group, (char *)parsed->settings + use->offset);
    add_slots(slots, &general_options, &parsed->general);
    return slots;
}

static bool give(struct slot *slot, const char *source, const char *value, GError **error)
{
    slot->given = true;
    if (option_set(slot->option, slot->settings, value, error))
        return true;
    g_prefix_error(error, "%s: ", source);
    return false;
}

/* Takes the value from `attached`, or else the next argument. */
static bool take(struct slot *slot, const char *attached, char ***next, GError **error)
{
    g_autofree char *name = g_strconcat("--", slot->option->name, NULL);
    if (slot->option->kind == OPTION_FLAG || attached)
        return give(slot, name, attached ? attached : "true", error);
    if (!**next || g_str_has_prefix(**next, "--"))
        return fail_usage(error, "%s needs a value: %s %s", name, name, slot->option->value);
    return give(slot, name, *(*next)++, error);
}

static bool refuse(const struct parsed *parsed, GArray *slots, const char *argument, GError **error)
{
    const char *name = argument + strspn(argument, "-");
    g_autofree char *typed = g_strndup(name, strcspn(name, "="));
    int shown = (int)strcspn(argument, "=");
    struct suggestion suggestion = {typed};
    ARRAY_FOREACH (const struct slot, slot, slots)
        suggestion_consider(&suggestion, slot->option->name);
    if (suggestion.best)
        return fail_usage(error, "there is no option %.*s; did you mean --%s?", shown, argument,
                          suggestion.best);
    return fail_usage(error, "there is no option %.*s; 'cprof %s --help' lists them", shown,
                      argument, parsed->command->name);
}

static struct slot *find_slot(GArray *slots, const char *name, size_t length, char letter)
{
    ARRAY_FOREACH (struct slot, slot, slots) {
        const struct option *option = slot->option;
        if (letter ? option->letter == letter
                   : strlen(option->name) == length && strncmp(option->name, name, length) == 0)
            return slot;
    }
    return NULL;
}

static bool parse_option(const struct parsed *parsed, GArray *slots, const char *argument,
                         char ***next, GError **error)
{
    if (argument[1] == '-') {
        const char *name = argument + 2;
        const char *end = strchrnul(name, '=');
        struct slot *slot = find_slot(slots, name, end - name, 0);
        return slot ? take(slot, *end ? end + 1 : NULL, next, error)
                    : refuse(parsed, slots, argument, error);
    }
    /* "-duration" is a slip for "--duration", not "-d uration". */
    if (strlen(argument) > 3 && find_slot(slots, argument + 1, strcspn(argument + 1, "="), 0))
        return refuse(parsed, slots, argument, error);
    for (const char *letter = argument + 1; *letter; letter++) {
        struct slot *slot = find_slot(slots, NULL, 0, *letter);
        if (!slot)
            return refuse(parsed, slots, argument, error);
        if (slot->option->kind != OPTION_FLAG)
            return take(slot, letter[1] ? letter + 1 + (letter[1] == '=') : NULL, next, error);
        take(slot, NULL, next, error);
    }
    return true;
}

static bool parse_arguments(struct parsed *parsed, GArray *slots, char **next,
                            GStrvBuilder *operands, GError **error)
{
    while (*next && !parsed->invocation.trailing) {
        const char *argument = *next++;
        bool is_operand = argument[0] != '-' || !argument[1];
        parsed->invocation.has_dashes = g_str_equal(argument, "--");
        if (parsed->invocation.has_dashes)
            parsed->invocation.trailing = next;
        else if (is_operand && parsed->command->runs_program)
            parsed->invocation.trailing = next - 1;
        else if (is_operand)
            g_strv_builder_add(operands, argument);
        else if (!parse_option(parsed, slots, argument, &next, error))
            return false;
    }
    if (parsed->invocation.trailing && !parsed->command->runs_program)
        g_strv_builder_addv(operands, (const char **)g_steal_pointer(&parsed->invocation.trailing));
    return true;
}

/* Files of variables are often saved with CRLF, and an empty variable means an unset one. */
static bool parse_variable(struct slot *slot, GError **error)
{
    g_autofree char *name = option_variable(slot->option);
    const char *value = g_getenv(name);
    bool repeats = slot->option->kind == OPTION_REPEATED || slot->option->kind == OPTION_LIST;
    g_auto(GStrv) lines = g_strsplit(value ? value : "", "\n", repeats ? -1 : 1);
    for (char **line = lines; *line; line++) {
        if (*g_strstrip(*line) && !give(slot, name, *line, error))
            return false;
    }
    return true;
}

static bool parse_environment(const struct parsed *parsed, GArray *slots, GError **error)
{
    bool has_target = parsed->invocation.trailing;
    ARRAY_FOREACH (const struct slot, slot, slots)
        has_target |= slot->given && slot->option->is_target;
    ARRAY_FOREACH (struct slot, slot, slots) {
        if (!slot->given && !(slot->option->is_target && has_target) &&
            !parse_variable(slot, error))
            return false;
    }
    return true;
}

bool parser_run(struct parsed *parsed, const struct cli_command *command, char **arguments,
                GError **error)
{
    *parsed = (struct parsed){command, g_malloc0(MAX(command->settings_size, 1))};
    if (command->set_defaults)
        command->set_defaults(parsed->settings);
    g_autoptr(GArray) slots = list_slots(parsed);
    g_autoptr(GStrvBuilder) operands = g_strv_builder_new();
    bool is_valid = parse_arguments(parsed, slots, arguments, operands, error) &&
                    (parsed->general.help || parse_environment(parsed, slots, error));
    parsed->invocation.operands = g_strv_builder_end(operands);
    return is_valid;
}

void parser_clear(struct parsed *parsed)
{
    g_autoptr(GArray) slots = list_slots(parsed);
    ARRAY_FOREACH (const struct slot, slot, slots)
        option_clear(slot->option, slot->settings);
    g_strfreev(parsed->invocation.operands);
    g_free(parsed->settings);
}
