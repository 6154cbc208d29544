#include "unwind/native_frames.h"

uint32_t native_frames_library(struct profile *profile, const char *path,
                               const struct binary_names *names)
{
    g_autofree char *name = g_path_get_basename(path);
    struct library library = {
        .name = profile_intern(profile, name),
        .path = profile_intern(profile, path),
        .build_id = profile_intern(profile, names->build_id),
        .arch = profile_intern(profile, names->arch),
    };
    return table_intern(&profile->libraries, &library);
}

static uint32_t category_of(struct profile *profile, const struct source_frame *source)
{
    if (!source->file || !g_str_has_suffix(source->file, ".go"))
        return NONE;
    return table_intern(&profile->categories, &(struct category){profile_intern(profile, "Go")});
}

void native_frames_append(struct profile *profile, uint32_t library,
                          const struct address_name *name, GArray *frames)
{
    struct symbol symbol = {
        .library = library,
        .address = name->symbol_address,
        .size = name->symbol_size,
        .name = profile_intern(profile, name->frames[0].function),
    };
    uint32_t symbol_id = table_intern(&profile->symbols, &symbol);
    for (uint32_t depth = 0; depth < name->frame_count; depth++) {
        const struct source_frame *source = &name->frames[depth];
        struct function function = {
            .name = depth ? profile_intern(profile, source->function) : symbol.name,
            .library = library,
            .file = profile_intern(profile, source->file),
            .kind = FUNCTION_NATIVE,
            .line = source->function_line,
        };
        struct frame frame = {
            .function = table_intern(&profile->functions, &function),
            .symbol = symbol_id,
            .address = name->address,
            .line = source->line,
            .inline_depth = depth,
            .category = category_of(profile, source),
        };
        g_array_append_val(frames, frame);
    }
}
