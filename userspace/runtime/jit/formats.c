#include "runtime/jit/formats.h"

#include "base/clock.h"

#define NAME_BYTES_MAX 1024
#define DUMP_MAGIC 0x4a695444
#define DUMP_HAS_OWN_CLOCK 1
#define LINES_BYTES_MAX (256 * 1024)

static struct script_function *new_function(const char *name, size_t length, const char *file)
{
    g_autofree char *text = g_strndup(name, MIN(length, NAME_BYTES_MAX));
    struct script_function *function = script_function_new(g_strstrip(text), file, 0);
    function->is_stub = true;
    return function;
}

/* Without a time of its own. */
static void add_untimed(struct code_map *map, struct jit_code code, int64_t written)
{
    const struct jit_code *old = code_map_find(map, code.start, code.end);
    bool is_repeated = old && old->start == code.start && old->end == code.end &&
                       g_str_equal(old->function->name, code.function->name);
    code.since = is_repeated ? old->since : old ? written : 0;
    code_map_add(map, code, 0);
}

size_t perf_map_parse(struct code_map *map, char *text, size_t size, int64_t written)
{
    char *line = text;
    for (char *end; (end = memchr(line, '\n', text + size - line)); line = end + 1) {
        *end = '\0';
        char *name = NULL;
        uint64_t start =
            g_ascii_strtoull(line + (g_str_has_prefix(line, "\ufeff") ? 3 : 0), &name, 16);
        uint64_t length = g_ascii_strtoull(name, &name, 16);
        if (start && g_ascii_isspace(*name) && name[strspn(name, " \t\r")])
            add_untimed(
                map,
                (struct jit_code){start, start + length, 0, new_function(name, end - name, NULL)},
                written);
    }
    return line - text;
}

struct dump_header {
    uint32_t magic, version, size, machine, unused, pid;
    uint64_t time, flags;
};

enum {
    DUMP_LOAD,
    DUMP_MOVE,
    DUMP_LINES,
};

struct dump_record {
    uint32_t kind;
    uint32_t size;
    int64_t time;
};

struct dump_load {
    uint32_t pid, tid;
    uint64_t mapped, start, size, index; /* its name and code follow */
};

struct dump_move {
    uint32_t pid, tid;
    uint64_t mapped, old_start, start, size, index;
};

struct dump_lines {
    uint64_t start, count;
};

struct dump_line {
    uint64_t address;
    uint32_t line, column; /* its file follows */
};

/* Lines in other files belong to inlined functions, whose names the format leaves out. */
static struct script_function *with_lines(const char *name, size_t length, uint64_t start,
                                          GBytes *record)
{
    gsize size = 0;
    const char *at = (record ? g_bytes_get_data(record, &size) : NULL) ?: "";
    const char *end = at + size;
    struct dump_lines head = {0};
    memcpy(&head, at, MIN(size, sizeof head));
    struct script_function *function = NULL;
    struct dump_line row;
    for (size_t done = sizeof head;
         head.start == start && head.count-- && done + sizeof row < size;) {
        memcpy(&row, at + done, sizeof row);
        const char *file = at + done + sizeof row;
        if (!memchr(file, '\0', end - file))
            break;
        function = function ?: new_function(name, length, file);
        script_function_add_line(function, row.address - start,
                                 g_str_equal(file, function->file) ? row.line : 0);
        done += sizeof row + strlen(file) + 1;
    }
    return function ?: new_function(name, length, NULL);
}

static void take_record(struct jitdump *dump, struct code_map *map, struct dump_record record,
                        const uint8_t *body, size_t size, int64_t written)
{
    struct dump_load load;
    struct dump_move move;
    struct jit_code code = {.since = record.time};
    if (record.kind == DUMP_LINES) {
        g_bytes_unref(dump->next_lines);
        dump->next_lines = g_bytes_new(body, size);
    } else if (record.kind == DUMP_LOAD && size > sizeof load) {
        memcpy(&load, body, sizeof load);
        code.start = load.start;
        code.end = load.start + load.size;
        code.function = with_lines((const char *)body + sizeof load, size - sizeof load, load.start,
                                   dump->next_lines);
        g_clear_pointer(&dump->next_lines, g_bytes_unref);
    } else if (record.kind == DUMP_MOVE && size >= sizeof move) {
        memcpy(&move, body, sizeof move);
        const struct jit_code *old = code_map_find(map, move.old_start, move.old_start + 1);
        code.start = move.start;
        code.end = move.start + move.size;
        code.function = old ? script_function_copy(old->function) : NULL;
        if (old)
            code_map_add(map, (struct jit_code){old->start, old->end},
                         record.time * dump->has_clock);
    }
    if (code.function && !dump->has_clock)
        add_untimed(map, code, written);
    else
        code_map_add(map, code, record.time * dump->has_clock);
}

size_t jitdump_parse(struct jitdump *dump, struct code_map *map, const uint8_t *bytes, size_t size,
                     int64_t until, int64_t written, bool *is_early)
{
    struct dump_header header;
    if (!dump->has_header) {
        if (size < sizeof header)
            return 0;
        memcpy(&header, bytes, sizeof header);
        /* Some writers use the time of day, whatever the format says. */
        *dump = (struct jitdump){
            true, !(header.flags & DUMP_HAS_OWN_CLOCK) && header.time < (uint64_t)clock_monotonic(),
            header.magic == DUMP_MAGIC ? header.size : UINT64_MAX};
    }
    for (size_t done = 0;;) {
        size_t skipped = MIN(dump->to_skip, size - done);
        dump->to_skip -= skipped;
        done += skipped;
        struct dump_record record;
        if (size - done < sizeof record)
            return done;
        memcpy(&record, bytes + done, sizeof record);
        size_t needed = CLAMP(record.size, sizeof record,
                              record.kind == DUMP_LINES ? LINES_BYTES_MAX : NAME_BYTES_MAX);
        *is_early = dump->has_clock && record.time > until && record.time < clock_monotonic();
        if (*is_early || size - done < needed)
            return done;
        take_record(dump, map, record, bytes + done + sizeof record, needed - sizeof record,
                    written);
        dump->to_skip = record.size < sizeof record ? UINT64_MAX : record.size;
    }
}
