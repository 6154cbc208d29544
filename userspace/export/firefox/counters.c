/* Counters. The viewer wants changes, not levels, and ignores the first one. */
#include "export/firefox/document.h"

#define PICOWATT_HOURS_PER_MICROJOULE (1000 / 3.6)

#define TOOLTIP_ROW(source, label, format)                                                         \
    "{\"type\":\"value\",\"source\":\"" source "\",\"label\":\"" label "\",\"format\":{" format "}}"
#define LEVEL_ROWS(unit)                                                                           \
    "[" TOOLTIP_ROW("accumulated", "Above its lowest", unit) "," TOOLTIP_ROW("count", "Change",    \
                                                                             unit) "]"
#define NUMBER "\"unit\":\"number\""
#define POWER_ROW TOOLTIP_ROW("count", "Power", NUMBER ",\"scale\":\"power\"")
#define ENERGY_ROW TOOLTIP_ROW("committed-range-total", "Energy", NUMBER ",\"scale\":\"energy\"")

static const struct style {
    const char *category;
    const char *graph;
    const char *unit;
    const char *color;
    const char *markers;
    const char *tooltip;
} styles[COUNTER_UNITS] = {
    [COUNTER_NUMBER] = {"Other", "line-accumulated", "", "blue", NULL, LEVEL_ROWS(NUMBER)},
    [COUNTER_BYTES] = {"Memory", "line-accumulated", "bytes", "orange", "timeline-memory",
                       LEVEL_ROWS("\"unit\":\"bytes\"")},
    [COUNTER_MICROJOULES] = {"power", "line-rate", "pWh", "grey", NULL,
                             "[" POWER_ROW "," ENERGY_ROW "]"},
};

static void write_change(struct sink *out, const struct reading *to, bool is_energy)
{
    int64_t change = (int64_t)((uint64_t)to->level - to[-1].level);
    if (is_energy)
        json_double(out, NULL, (double)MAX(change, 0) * PICOWATT_HOURS_PER_MICROJOULE);
    else
        json_int(out, NULL, change);
}

static void write_readings(const struct document *document, struct group group, bool is_energy)
{
    const struct reading *readings = profile_readings(document->profile);
    g_autofree struct reading *rows = g_new(struct reading, group.count + 1);
    size_t count = 0;
    if (!is_energy)
        rows[count++] = (struct reading){.time = readings[group.ids[0]].time - MICROSECOND};
    for (size_t i = 0; i < group.count; i++) {
        if (i % document->thinning->reading_stride == 0 || i == group.count - 1)
            rows[count++] = readings[group.ids[i]];
    }
    struct sink *out = document->out;
    json_open(out, "samples", '{');
    JSON_COLUMN(out, "time", count, document_time(document, NULL, rows[i].time));
    JSON_COLUMN(out, "count", count,
                i ? write_change(out, &rows[i], is_energy) : json_int(out, NULL, 0));
    json_close_table(out, count);
}

static void write_counter(const struct document *document, const struct counter *counter,
                          struct group readings)
{
    struct sink *out = document->out;
    const struct style *style = &styles[counter->unit];
    const char *name = export_name(document->profile, counter->name);
    uint32_t track = document->tracks->main_of_process[counter->process];
    uint32_t pid = profile_processes(document->profile)[counter->process].pid;
    json_open(out, NULL, '{');
    json_text(out, "name", name);
    json_text(out, "description", name);
    json_text(out, "category", style->category);
    json_text(out, "pid", track_id(pid, document->tracks->rows[track].pid_use).text);
    json_int(out, "mainThreadIndex", track);
    write_readings(document, readings, counter->unit == COUNTER_MICROJOULES);
    json_open(out, "display", '{');
    json_text(out, "graphType", style->graph);
    json_text(out, "unit", style->unit);
    json_text(out, "color", style->color);
    json_text(out, "markerSchemaLocation", style->markers);
    json_int(out, "sortWeight", 20);
    json_text(out, "label", name);
    json_literal(out, "tooltipRows", style->tooltip);
    json_close(out, '}');
    json_close(out, '}');
}

void firefox_write_counters(struct document *document)
{
    const struct profile *profile = document->profile;
    uint32_t count = profile->counters.count;
    g_autofree uint32_t *itself = g_new(uint32_t, count);
    for (uint32_t id = 0; id < count; id++)
        itself[id] = id;
    AUTO(groups)
    readings = groups_new(&profile->readings, offsetof(struct reading, counter), itself, count);
    json_open(document->out, "counters", '[');
    for (uint32_t id = 0; id < count; id++) {
        if (groups_get(readings, id).count)
            write_counter(document, &profile_counters(profile)[id], groups_get(readings, id));
    }
    json_close(document->out, ']');
}
