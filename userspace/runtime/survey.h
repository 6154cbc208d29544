/* Which runtimes a file holds. Each file is asked once, however many processes map it. */
#pragma once

#include "runtime/runtime.h"

struct file_survey;

struct file_survey *file_survey_new(struct binary_reader *reader);
void file_survey_free(struct file_survey *survey);

struct findings {
    struct file_identity identity;
    struct exports *marks;        /* NULL in a file without any */
    void *studies[RUNTIME_KINDS]; /* NULL for a runtime that is not there */
};

/* Lasts until the next call. NULL if the file cannot be read just now. */
const struct findings *survey_file(struct file_survey *survey, const struct file *file);
/* Tells the user why a runtime's frames are missing, unless that has been said. */
void survey_complain(struct file_survey *survey, const struct runtime *runtime,
                     const GError *error);
