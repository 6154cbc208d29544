/*
 * The answer about names: a header, a row for each offset asked, their frames in the same order,
 * and the text. Text is given by where it starts; 0 stands for none.
 */
#pragma once

#include <stdint.h>

#define MAX_FRAMES_AT_ADDRESS 256

struct names_header {
    uint32_t machine;
    uint32_t build_id;
    uint32_t has_lines;
    uint32_t frame_count;
};

struct name_row {
    uint32_t address;
    uint32_t symbol_address;
    uint32_t symbol_size;
    uint32_t frame_count;
};

struct frame_row {
    uint32_t function;
    uint32_t file;
    uint32_t line;
    uint32_t function_line;
};
