#include "upload/address.h"

#include "upload/protocol.h"

/* X(name) stands for `const struct protocol name_protocol`, in upload/name.c. */
#define PROTOCOLS(X) X(plain) X(s3) X(pyroscope) X(parca) X(otlp)

#define X(name) extern const struct protocol name##_protocol;
PROTOCOLS(X)
#undef X

#define X(name) &name##_protocol,
static const struct protocol *const protocols[] = {PROTOCOLS(X)};
#undef X

#define SETTING(name, field)                                                                       \
    {                                                                                              \
        name, offsetof(struct upload_settings, field)                                              \
    }

static const struct {
    const char *name;
    size_t offset;
} settings[] = {
    SETTING("token-file", token_file),
    SETTING("user", user),
    SETTING("password-file", password_file),
    SETTING("header-file", header_file),
    SETTING("tenant", tenant),
    SETTING("ca", tls.ca),
    SETTING("cert", tls.cert),
    SETTING("key", tls.key),
    SETTING("s3-endpoint", s3_endpoint),
    SETTING("format", format),
};

/* Also gives the scheme of the requests. */
static const struct protocol *find_protocol(const char *scheme, const char **transport)
{
    for (size_t i = 0; i < G_N_ELEMENTS(protocols); i++) {
        *transport = scheme;
        if (g_strcmp0(scheme, protocols[i]->scheme) == 0)
            return protocols[i];
        if (!protocols[i]->prefix || !g_str_has_prefix(scheme, protocols[i]->prefix))
            continue;
        *transport = scheme + strlen(protocols[i]->prefix);
        if (g_str_equal(*transport, "http") || g_str_equal(*transport, "https"))
            return protocols[i];
    }
    return NULL;
}

static void refuse_url(GError **error)
{
    g_autoptr(GString) forms = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(protocols); i++)
        g_string_append_printf(forms, "%s%s", i ? ", " : "", protocols[i]->usage);
    fail_usage(error, "an upload URL is not valid; it must be one of %s", forms->str);
}

static bool apply_fragment(struct address *address, GError **error)
{
    address->fragment = g_uri_parse_params(g_uri_get_fragment(address->uri) ?: "", -1, "&",
                                           G_URI_PARAMS_CASE_INSENSITIVE, NULL);
    guint known = 0;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_string_append_printf(names, "%s%s", i ? ", " : "", settings[i].name);
        char *value =
            address->fragment ? g_hash_table_lookup(address->fragment, settings[i].name) : NULL;
        if (value) {
            G_STRUCT_MEMBER(char *, &address->settings, settings[i].offset) = *value ? value : NULL;
            known++;
        }
    }
    return (address->fragment && known == g_hash_table_size(address->fragment)) ||
           fail_usage(error, "%s: after # come KEY=VALUE pairs joined by &, with the keys %s",
                      address->shown, names->str);
}

/* A path that does not yet end in the protocol's route is the prefix of a proxy or gateway. */
static char *routed_path(const char *path, const char *route)
{
    if (!route)
        return g_strdup(path);
    g_autofree char *prefix = g_strdup(path);
    while (g_str_has_suffix(prefix, "/"))
        *strrchr(prefix, '/') = '\0';
    return g_strconcat(prefix, g_str_has_suffix(prefix, route) ? NULL : route, NULL);
}

static void locate(struct address *address, const char *transport)
{
    GUri *uri = address->uri;
    g_autofree char *path = routed_path(g_uri_get_path(uri), address->protocol->route);
    address->url =
        g_uri_join(G_URI_FLAGS_ENCODED, transport, g_uri_get_userinfo(uri), g_uri_get_host(uri),
                   g_uri_get_port(uri), path, g_uri_get_query(uri), NULL);
    g_autofree char *place =
        g_strjoin("\n", address->shown, path, address->settings.tenant ?: "",
                  address->protocol == &s3_protocol ? address->settings.s3_endpoint : NULL, NULL);
    address->id = g_compute_checksum_for_string(G_CHECKSUM_SHA256, place, -1);
    address->id[16] = '\0';
}

struct address *address_parse(const char *text, const struct upload_settings *common,
                              GError **error)
{
    AUTO(address) address = g_new0(struct address, 1);
    address->settings = *common;
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    GUri *uri = address->uri = g_uri_parse(trimmed, G_URI_FLAGS_ENCODED, NULL);
    const char *transport = NULL;
    if (uri && *(g_uri_get_host(uri) ?: ""))
        address->protocol = find_protocol(g_uri_get_scheme(uri), &transport);
    if (!address->protocol) {
        refuse_url(error);
        return NULL;
    }
    address->shown = g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL,
                                g_uri_get_host(uri), g_uri_get_port(uri), "", NULL, NULL);
    if (!apply_fragment(address, error))
        return NULL;
    locate(address, transport);
    return g_steal_pointer(&address);
}

void address_free(struct address *address)
{
    g_clear_pointer(&address->uri, g_uri_unref);
    g_clear_pointer(&address->fragment, g_hash_table_unref);
    g_free(address->url);
    g_free(address->shown);
    g_free(address->id);
    g_free(address);
}
