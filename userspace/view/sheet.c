#include "view/sheet.h"

#include "base/text.h"
#include "export/json.h"

#define NUMBER_WIDTH 10
#define SHARE_WIDTH 7

static int letter_width(gunichar letter)
{
    return g_unichar_iszerowidth(letter) ? 0 : 1 + g_unichar_iswide(letter);
}

static int text_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += letter_width(g_utf8_get_char(text));
    return width;
}

void sheet_write_text(struct sink *out, const char *text, int width)
{
    g_autofree char *printable = text_printable(text);
    bool is_cut = width && text_width(printable) > width;
    int used = is_cut;
    for (const char *at = printable; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (is_cut && used + letter_width(letter) > width)
            break;
        used += letter_width(letter);
        sink_write(out, at, g_utf8_next_char(at) - at);
    }
    sink_printf(out, "%s%*s", is_cut ? "…" : "", MAX(width - used, 0), "");
}

static void write_cell(const struct sheet *sheet, const struct sheet_column *column,
                       const char *text)
{
    if (column->kind == CELL_TEXT || column->kind == CELL_FLAG) {
        sink_printf(sheet->out, "  %*s", column->width ? 0 : sheet->indent, "");
        sheet_write_text(sheet->out, text, column->width);
        return;
    }
    int width = column->kind == CELL_SHARE ? SHARE_WIDTH : NUMBER_WIDTH;
    sink_printf(sheet->out, " %*s%s", MAX(width - text_width(text), 0), "", text);
}

void sheet_begin(struct sheet *sheet, const char *key, const struct sheet_column *columns)
{
    sheet->columns = columns;
    if (sheet->is_json) {
        json_open(sheet->out, key, '[');
        return;
    }
    for (; columns->key || columns->title; columns++) {
        if (columns->title)
            write_cell(sheet, columns, columns->kind == CELL_FLAG ? "" : columns->title);
    }
    sink_char(sheet->out, '\n');
}

static char *show(const struct sheet *sheet, const struct sheet_column *column, union cell cell)
{
    int64_t number = cell.number;
    switch (column->kind) {
    case CELL_AMOUNT:
        return g_strdup(measure_text(sheet->measure, number).text);
    case CELL_CHANGE:
        return g_strconcat(number < 0 ? "-" : "+", measure_text(sheet->measure, ABS(number)).text,
                           NULL);
    case CELL_SHARE:
        return g_strdup_printf("%.1f%%", 100.0 * (double)number / (double)MAX(sheet->whole, 1));
    case CELL_DURATION:
        return g_strdup(number < 0 ? "-" : units_duration(number).text);
    case CELL_COUNT:
        return g_strdup(units_count(number).text);
    case CELL_FLAG:
        return g_strdup(number ? column->title : "");
    default:
        return g_strdup(cell.text);
    }
}

static void write_member(struct sink *out, const struct sheet_column *column, union cell cell)
{
    if (column->kind == CELL_TEXT)
        json_text(out, column->key, *cell.text ? cell.text : NULL);
    else if (column->kind == CELL_FLAG)
        json_bool(out, column->key, cell.number);
    else
        json_int_if(out, column->key, column->kind != CELL_DURATION || cell.number >= 0,
                    cell.number);
}

bool sheet_row(struct sheet *sheet, const union cell *cells)
{
    if (sheet->rows_left <= 0)
        return false;
    sheet->rows_left--;
    if (sheet->is_json)
        json_open(sheet->out, NULL, '{');
    for (const struct sheet_column *column = sheet->columns; column->key || column->title;
         column++, cells++) {
        if (sheet->is_json && column->key) {
            write_member(sheet->out, column, *cells);
        } else if (!sheet->is_json && column->title) {
            g_autofree char *text = show(sheet, column, *cells);
            write_cell(sheet, column, text);
        }
    }
    if (sheet->is_json)
        json_close(sheet->out, '}');
    else
        sink_char(sheet->out, '\n');
    return true;
}

void sheet_end(struct sheet *sheet)
{
    if (sheet->is_json)
        json_close(sheet->out, ']');
}
