/* Rows of results, as a table for people or as a JSON array for programs. */
#pragma once

#include "export/sink.h"
#include "profile/measure.h"

enum cell_kind {
    CELL_AMOUNT,   /* of the measure */
    CELL_CHANGE,   /* the same, with its sign */
    CELL_SHARE,    /* an amount, as percent of the whole */
    CELL_DURATION, /* negative for none */
    CELL_COUNT,
    CELL_FLAG, /* its title, or nothing */
    CELL_TEXT,
};

struct sheet_column {
    const char *key;   /* NULL: not in JSON */
    const char *title; /* NULL: not in the table */
    enum cell_kind kind;
    int width; /* of text; 0 leaves it whole */
};

union cell {
    int64_t number;
    const char *text;
};

struct sheet {
    struct sink *out;
    bool is_json;
    enum measure measure;
    int64_t whole;
    int64_t rows_left;
    int indent;                         /* of text that has no width */
    const struct sheet_column *columns; /* ends with an empty one */
};

void sheet_begin(struct sheet *sheet, const char *key, const struct sheet_column *columns);
/* One cell for each column. Returns whether there was room for the row. */
bool sheet_row(struct sheet *sheet, const union cell *cells);
void sheet_end(struct sheet *sheet);

/* Hostile text, in `width` columns of a terminal: padded, or cut. 0 leaves it whole. */
void sheet_write_text(struct sink *out, const char *text, int width);
