/* The tables that all profiles of one OTLP request share. Each function returns an index. */
#pragma once

#include "export/dictionary.h"
#include "export/otlp.pb-c.h"
#include "export/sample_sets.h"

struct otlp_dictionary {
    struct dictionary *code;
    struct table attributes;
    struct table links;
    struct table stacks;
};

struct otlp_dictionary *otlp_dictionary_new(const struct profile *profile);
void otlp_dictionary_free(struct otlp_dictionary *dictionary);
DEFINE_AUTO(otlp_dictionary)

uint32_t otlp_dictionary_attribute(struct otlp_dictionary *dictionary, struct export_label label);
/* NONE unless both are ids in hex. Either may be NULL. */
uint32_t otlp_dictionary_link(struct otlp_dictionary *dictionary, const char *trace,
                              const char *span);
uint32_t otlp_dictionary_stack(struct otlp_dictionary *dictionary, uint32_t stack);

/* Appends the Dictionary message. */
void otlp_dictionary_append(GByteArray *out, struct otlp_dictionary *dictionary);

/* Text, or the number if that is NULL. */
Otlp__AnyValue otlp_value(const char *text, int64_t number);
