#include "export/firefox/categories.h"

#include "export/json.h"

/* The viewer keeps these indexes in bytes. What does not fit counts as "Other". */
#define MAX_CATEGORIES 255
#define OTHER "Other"

struct shade {
    const char *name;
    const char *color;
};

/* The first grey one is the viewer's default. */
static const struct shade built_in[] = {
    {OTHER, "grey"},    {"Native", "yellow"}, {"Kernel", "orange"},     {"JIT", "green"},
    {"Script", "blue"}, {"Label", "purple"},  {"Off-CPU", "lightblue"}, {"Idle", "transparent"},
};

static const uint8_t category_of_kind[FUNCTION_KINDS] = {
    [FUNCTION_NATIVE] = 1, [FUNCTION_KERNEL] = 2, [FUNCTION_JIT] = 3,  [FUNCTION_SCRIPT] = 4,
    [FUNCTION_LABEL] = 5,  [FUNCTION_WAIT] = 6,   [FUNCTION_NOTE] = 0,
};

/* Colours that no built-in category has come first. */
static const char *const palette[] = {"magenta",  "brown", "red",  "lightred",
                                      "darkgrey", "green", "blue", "purple"};

struct categories {
    GPtrArray *names;
    GPtrArray *subcategories[MAX_CATEGORIES];
    struct category_index *of_row;
};

static uint8_t find_or_add(GPtrArray *names, const char *name)
{
    guint index = 0;
    if (!*name || g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index))
        return index;
    if (names->len == MAX_CATEGORIES)
        return 0;
    g_ptr_array_add(names, (void *)name);
    return names->len - 1;
}

static struct category_index add(struct categories *categories, const char *name, const char *sub)
{
    uint8_t index = find_or_add(categories->names, name);
    if (!categories->subcategories[index]) {
        categories->subcategories[index] = g_ptr_array_new();
        g_ptr_array_add(categories->subcategories[index], OTHER);
    }
    return (struct category_index){index, find_or_add(categories->subcategories[index], sub)};
}

struct categories *categories_new(const struct profile *profile)
{
    struct categories *categories = g_new0(struct categories, 1);
    categories->names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        add(categories, built_in[i].name, "");
    categories->of_row = g_new0(struct category_index, profile->categories.count);
    for (uint32_t id = 1; id < profile->categories.count; id++) {
        const struct category *row = &profile_categories(profile)[id];
        categories->of_row[id] = add(categories, profile_text(profile, row->name),
                                     profile_text(profile, row->subcategory));
    }
    return categories;
}

void categories_free(struct categories *categories)
{
    for (guint i = 0; i < categories->names->len; i++)
        g_ptr_array_unref(categories->subcategories[i]);
    g_ptr_array_unref(categories->names);
    g_free(categories->of_row);
    g_free(categories);
}

struct category_index categories_find(const struct categories *categories, uint32_t category,
                                      enum function_kind kind)
{
    return category != NONE ? categories->of_row[category]
                            : (struct category_index){category_of_kind[kind]};
}

void categories_write(const struct categories *categories, struct sink *out)
{
    json_open(out, "categories", '[');
    for (guint index = 0; index < categories->names->len; index++) {
        const GPtrArray *subcategories = categories->subcategories[index];
        json_open(out, NULL, '{');
        json_text(out, "name", categories->names->pdata[index]);
        json_text(out, "color",
                  index < G_N_ELEMENTS(built_in)
                      ? built_in[index].color
                      : palette[(index - G_N_ELEMENTS(built_in)) % G_N_ELEMENTS(palette)]);
        JSON_COLUMN(out, "subcategories", subcategories->len,
                    json_text(out, NULL, subcategories->pdata[i]));
        json_close(out, '}');
    }
    json_close(out, ']');
}
