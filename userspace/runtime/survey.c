#include "runtime/survey.h"

#include "base/log.h"
#include "runtime/runtimes.h"

#define FILES_MAX 4096
#define COMPLAINTS_MAX 32

struct file_survey {
    struct binary_reader *reader;
    GHashTable *findings;
    GHashTable *complaints;
};

static void findings_free(void *pointer)
{
    struct findings *findings = pointer;
    for (int kind = 0; kind < RUNTIME_KINDS; kind++)
        g_free(findings->studies[kind]);
    g_free(findings->marks);
    g_free(findings);
}

struct file_survey *file_survey_new(struct binary_reader *reader)
{
    struct file_survey *survey = g_new(struct file_survey, 1);
    *survey = (struct file_survey){
        .reader = reader,
        .findings =
            g_hash_table_new_full(file_identity_hash, file_identity_equal, findings_free, NULL),
        .complaints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return survey;
}

void file_survey_free(struct file_survey *survey)
{
    g_hash_table_unref(survey->findings);
    g_hash_table_unref(survey->complaints);
    g_free(survey);
}

void survey_complain(struct file_survey *survey, const struct runtime *runtime, const GError *error)
{
    if (g_hash_table_size(survey->complaints) < COMPLAINTS_MAX &&
        g_hash_table_add(survey->complaints, g_strconcat(runtime->name, error->message, NULL)))
        log_warning("%s: %s; such programs get native stacks only", runtime->name, error->message);
}

static void study_marked(struct file_survey *survey, const struct file *file,
                         const struct exports *marks, struct findings *findings)
{
    for (int kind = 0; kind < RUNTIME_KINDS; kind++) {
        const struct runtime *runtime = runtime_table[kind];
        if (!marks->each[kind].is_found || !runtime->mark)
            continue;
        g_autoptr(GError) error = NULL;
        findings->studies[kind] =
            runtime->study(&(struct runtime_file){survey->reader, file->binary}, &error);
        if (error)
            survey_complain(survey, runtime, error);
        if (findings->studies[kind] && !findings->marks)
            findings->marks = g_memdup2(marks, sizeof *marks);
    }
}

const struct findings *survey_file(struct file_survey *survey, const struct file *file)
{
    struct findings *findings = g_hash_table_lookup(survey->findings, &file->identity);
    if (findings || !file->binary)
        return findings;
    const char *names[RUNTIME_KINDS];
    for (int kind = 0; kind < RUNTIME_KINDS; kind++)
        names[kind] = runtime_table[kind]->mark ?: "-";
    g_autofree struct exports *marks =
        binary_find_exports(survey->reader, file->binary, names, RUNTIME_KINDS, EXPORTS_DYNAMIC);
    if (!marks)
        return NULL;
    if (g_hash_table_size(survey->findings) == FILES_MAX)
        g_hash_table_remove_all(survey->findings);
    findings = g_new0(struct findings, 1);
    findings->identity = file->identity;
    study_marked(survey, file, marks, findings);
    g_hash_table_add(survey->findings, findings);
    return findings;
}
