#include "upload/access.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/secret.h"

#define REASON_LENGTH_MAX 300
/* Replacing anything shorter would only garble a message. */
#define SECRET_LENGTH_MIN 4
#define HEADER_NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "!#$%&'*+-.^_`|~"

struct attempt *attempt_new(const struct sender *sender)
{
    struct attempt *attempt = g_new(struct attempt, 1);
    attempt->secrets = g_ptr_array_new_with_free_func(g_free);
    attempt->call = (struct http_call){
        .method = "POST",
        .headers = g_ptr_array_new_with_free_func(g_free),
        .tls = sender->address->settings.tls,
        .timeout = sender->config->timeout ?: MINUTE,
    };
    return attempt;
}

void attempt_free(struct attempt *attempt)
{
    g_ptr_array_unref(attempt->call.headers);
    g_ptr_array_unref(attempt->secrets);
    g_free(attempt);
}

void attempt_add_header(struct attempt *attempt, const char *name, const char *value)
{
    g_ptr_array_add(attempt->call.headers, g_strconcat(name, ": ", value, NULL));
}

const char *attempt_keep_secret(struct attempt *attempt, char *secret)
{
    if (secret)
        g_ptr_array_add(attempt->secrets, secret);
    return secret;
}

char *attempt_redact(const struct attempt *attempt, const char *text)
{
    g_autoptr(GString) clean = g_string_new(text);
    for (guint i = 0; i < attempt->secrets->len; i++) {
        if (strlen(attempt->secrets->pdata[i]) >= SECRET_LENGTH_MIN)
            g_string_replace(clean, attempt->secrets->pdata[i], "[secret]", 0);
    }
    g_strstrip(g_strdelimit(clean->str, "\r\n\t", ' '));
    return g_utf8_make_valid(clean->str, (gssize)MIN(strlen(clean->str), REASON_LENGTH_MAX));
}

static bool add_own_header(struct attempt *attempt, const char *line, const char *source,
                           GError **error)
{
    line += strspn(line, " \t");
    g_autofree char *name = g_strndup(line, strspn(line, HEADER_NAME_CHARACTERS));
    const char *colon = line + strlen(name);
    g_autofree char *value = g_strstrip(g_strdup(*colon == ':' ? colon + 1 : ""));
    if (!*name || !*value || !secret_is_one_line(value))
        return fail_usage(error, "%s: a header must read 'Name: value'", source);
    attempt_add_header(attempt, name, value);
    /* Of "Bearer TOKEN", a server may quote the token alone. */
    attempt_keep_secret(attempt, g_strdup(strchr(value, ' ') ? strrchr(value, ' ') + 1 : value));
    return true;
}

bool access_add_headers(struct sender *sender, struct attempt *attempt, GError **error)
{
    const struct upload_settings *settings = &sender->address->settings;
    if (settings->tenant)
        attempt_add_header(attempt, "X-Scope-OrgID", settings->tenant);
    for (char **line = sender->config->headers; line && *line; line++) {
        if (!add_own_header(attempt, *line, "--upload-header", error))
            return false;
    }
    if (!settings->header_file)
        return true;
    g_autofree char *text = secret_read_lines(settings->header_file, error);
    g_auto(GStrv) lines = g_strsplit_set(text ?: "", "\r\n", -1);
    for (char **line = lines; *line; line++) {
        if (*g_strstrip(*line) && **line != '#' &&
            !add_own_header(attempt, *line, settings->header_file, error))
            return false;
    }
    return text;
}

/* A server may quote the header, the password in it, or the URL that it was asked for. */
static void keep_other_forms(struct attempt *attempt, GUri *uri)
{
    const struct http_call *call = &attempt->call;
    g_autofree char *pair = call->user ? g_strconcat(call->user, ":", call->password, NULL)
                                       : g_uri_unescape_string(g_uri_get_userinfo(uri), NULL);
    if (pair) {
        attempt_keep_secret(attempt, g_base64_encode((guchar *)pair, strlen(pair)));
        attempt_keep_secret(attempt, g_strdup(strchr(pair, ':') ? strchr(pair, ':') + 1 : pair));
    }
    g_auto(GStrv) arguments = g_strsplit(g_uri_get_query(uri) ?: "", "&", -1);
    for (char **each = arguments; *each; each++)
        attempt_keep_secret(attempt, g_strdup(strchr(*each, '=') ? strchr(*each, '=') + 1 : *each));
}

bool access_authorize(struct sender *sender, struct attempt *attempt, GError **error)
{
    const struct upload_settings *settings = &sender->address->settings;
    const char *file = settings->token_file ?: settings->password_file;
    const char *secret = file ? attempt_keep_secret(attempt, secret_read(file, error)) : NULL;
    if (file && !secret)
        return false;
    if (settings->token_file) {
        g_autofree char *value = g_strconcat("Bearer ", secret, NULL);
        attempt_add_header(attempt, "Authorization", value);
    } else {
        attempt->call.user = settings->user;
        attempt->call.password = secret;
    }
    keep_other_forms(attempt, sender->address->uri);
    return true;
}

bool access_check(struct sender *sender, GError **error)
{
    const struct upload_settings *settings = &sender->address->settings;
    if (settings->token_file && settings->password_file)
        return fail_usage(error, "give a token file or a password file, not both");
    if (!settings->user != !settings->password_file)
        return fail_usage(error, "--upload-user and --upload-password-file go together");
    if (settings->tls.key && !settings->tls.cert)
        return fail_usage(error, "--upload-key needs --upload-cert");
    if (settings->tenant && !secret_is_one_line(settings->tenant))
        return fail_usage(error, "the tenant must be one line");
    const char *const files[] = {settings->tls.ca, settings->tls.cert, settings->tls.key};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (files[i] && access(files[i], R_OK) != 0)
            return fail_errno(error, "cannot read %s", files[i]);
    }
    AUTO(attempt) attempt = attempt_new(sender);
    return access_add_headers(sender, attempt, error) && access_authorize(sender, attempt, error);
}
