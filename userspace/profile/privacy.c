#include "profile/privacy.h"

#include "profile/merge.h"

static void remove_marker_texts(struct profile *profile)
{
    TABLE_FOREACH (const struct marker, marker, &profile->markers) {
        struct value *value = profile_values(profile) + marker->values +
                              profile_count_fields(profile, marker->marker_type);
        for (uint32_t link = profile_marker_types(profile)[marker->marker_type].fields;
             link != NONE; link = profile_fields(profile)[link].previous) {
            value--;
            if (profile_fields(profile)[link].format < FIELD_NAME)
                value->text = NONE;
        }
    }
}

void profile_make_private(struct profile *profile)
{
    TABLE_FOREACH (struct function, function, &profile->functions) {
        function->name = function->public_name ?: function->name;
        function->public_name = NONE;
    }
    TABLE_FOREACH (struct sample, sample, &profile->samples)
        sample->tags = NONE;
    TABLE_FOREACH (struct sample, wait, &profile->waits)
        wait->tags = NONE;
    TABLE_FOREACH (struct allocation, allocation, &profile->allocations)
        allocation->tags = NONE;
    remove_marker_texts(profile);

    /* A copy holds only the texts that something still refers to. */
    AUTO(profile) copy = profile_new();
    profile_merge_events(copy, profile);
    struct profile old = *profile;
    *profile = *copy;
    *copy = old;
}
