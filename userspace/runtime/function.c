#include "runtime/function.h"

#include "base/search.h"

/* Code is compiled in order. A row far out of place is damage, and would take long to insert. */
#define ROWS_MOVED_MAX 4096

struct line_row {
    uint32_t offset;
    uint32_t line;
};

struct script_function *script_function_new(const char *name, const char *file, uint32_t line)
{
    size_t name_size = strlen(name) + 1;
    size_t file_size = file ? strlen(file) + 1 : 0;
    struct script_function *function = g_malloc0(sizeof *function + name_size + file_size);
    function->name = memcpy(function->texts, name, name_size);
    function->file = file ? memcpy(function->texts + name_size, file, file_size) : NULL;
    function->line = line;
    return function;
}

struct script_function *script_function_copy(const struct script_function *function)
{
    struct script_function *copy =
        script_function_new(function->name, function->file, function->line);
    copy->is_stub = function->is_stub;
    copy->code_size = function->code_size;
    copy->lines = function->lines ? g_array_copy(function->lines) : NULL;
    return copy;
}

void script_function_free(void *pointer)
{
    struct script_function *function = pointer;
    g_clear_pointer(&function->lines, g_array_unref);
    g_free(function);
}

static guint rows_up_to(const GArray *lines, uint32_t offset)
{
    return lines ? FIRST_WHERE(i, lines->len,
                               g_array_index(lines, struct line_row, i).offset > offset)
                 : 0;
}

void script_function_add_line(struct script_function *function, uint32_t offset, uint32_t line)
{
    if (!function->lines)
        function->lines = g_array_new(FALSE, FALSE, sizeof(struct line_row));
    guint place = rows_up_to(function->lines, offset);
    if (function->lines->len - place <= ROWS_MOVED_MAX)
        g_array_insert_vals(function->lines, place, &(struct line_row){offset, line}, 1);
}

uint32_t script_function_line(const struct script_function *function, uint32_t offset)
{
    guint rows = rows_up_to(function->lines, offset);
    return rows ? g_array_index(function->lines, struct line_row, rows - 1).line : 0;
}

char *script_text(const void *letters, size_t count, size_t letter_size)
{
    char *whole =
        letter_size == 2 ? g_utf16_to_utf8(letters, (glong)count, NULL, NULL, NULL) : NULL;
    if (whole)
        return whole;
    GString *text = g_string_sized_new(count);
    for (size_t i = 0; i < count; i++) {
        gunichar letter = 0;
        memcpy(&letter, (const char *)letters + i * letter_size, MIN(letter_size, sizeof letter));
        g_string_append_unichar(text, letter && g_unichar_validate(letter) ? letter : 0xfffd);
    }
    return g_string_free(text, FALSE);
}
