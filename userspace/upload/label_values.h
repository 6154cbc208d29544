/* Bounds how many values each label takes, since a server keeps a series for every one. */
#pragma once

#include <stdint.h>

#define LABEL_VALUES_MAX 256
#define LABEL_VALUE_OTHER "other"

struct label_values;

struct label_values *label_values_new(void);
void label_values_free(struct label_values *values);

/* Makes room by forgetting the values that no window had in the hour before `time`. */
void label_values_advance(struct label_values *values, int64_t time);
/* The value itself, or LABEL_VALUE_OTHER if the key has too many. */
const char *label_values_admit(struct label_values *values, const char *key, const char *value);
