#include "upload/aws.h"

#include "base/clock.h"
#include "base/secret.h"
#include "upload/access.h"

/* A role's credentials last an hour. */
#define ROLE_RENEWAL (45 * MINUTE)

enum {
    KEY_ID,
    KEY_SECRET,
    KEY_TOKEN,
    KEYS
};

static const struct {
    const char *variable; /* in lower case, also its name in a credentials file */
    const char *element;
} key_names[KEYS] = {
    {"AWS_ACCESS_KEY_ID", "AccessKeyId"},
    {"AWS_SECRET_ACCESS_KEY", "SecretAccessKey"},
    {"AWS_SESSION_TOKEN", "SessionToken"},
};

struct aws {
    char *region;
    char *scope;
    char *ca;
    char *role;
    char *identity_file;
    char *keys_file; /* NULL when the keys come from variables or a role */
    char *keys[KEYS];
    int64_t renewal; /* Unix time, which goes on while a machine sleeps */
};

/* Files of variables are often saved with CRLF, and an empty variable means an unset one. */
static char *variable(const char *name)
{
    g_autofree char *value = g_strstrip(g_strdup(g_getenv(name) ?: ""));
    return *value ? g_steal_pointer(&value) : NULL;
}

static void set_key(struct aws *aws, int index, char *value)
{
    g_free(aws->keys[index]);
    aws->keys[index] = value ? g_strstrip(value) : NULL;
}

static bool has_keys(const struct aws *aws)
{
    return aws->keys[KEY_ID] && aws->keys[KEY_SECRET] && secret_is_one_line(aws->keys[KEY_ID]) &&
           secret_is_one_line(aws->keys[KEY_TOKEN] ?: "");
}

static bool read_keys_file(struct aws *aws, GError **error)
{
    g_autofree char *text = secret_read_lines(aws->keys_file, error);
    if (!text)
        return false;
    g_autofree char *profile = variable("AWS_PROFILE") ?: g_strdup("default");
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GRegex) comment = g_regex_new("^\\s*;", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(comment, text, -1, 0, "#", 0, NULL);
    g_key_file_load_from_data(file, plain, -1, G_KEY_FILE_NONE, NULL);
    for (int i = 0; i < KEYS; i++) {
        g_autofree char *name = g_ascii_strdown(key_names[i].variable, -1);
        set_key(aws, i, g_key_file_get_value(file, profile, name, NULL));
    }
    return has_keys(aws) || fail(error, "%s has no keys under [%s]", aws->keys_file, profile);
}

static bool find_credentials(struct aws *aws, GError **error)
{
    for (int i = 0; i < KEYS; i++)
        set_key(aws, i, variable(key_names[i].variable));
    if (has_keys(aws))
        return true;
    aws->identity_file = variable("AWS_WEB_IDENTITY_TOKEN_FILE");
    aws->role = variable("AWS_ROLE_ARN");
    if (aws->identity_file) {
        g_autofree char *token = secret_read(aws->identity_file, error);
        return token &&
               (aws->role || fail(error, "AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN"));
    }
    aws->keys_file = variable("AWS_SHARED_CREDENTIALS_FILE");
    if (aws->keys_file)
        return read_keys_file(aws, error);
    aws->keys_file = g_build_filename(g_get_home_dir(), ".aws", "credentials", NULL);
    if (g_file_test(aws->keys_file, G_FILE_TEST_EXISTS))
        return read_keys_file(aws, error);
    return fail(error, "no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
                       "AWS_SHARED_CREDENTIALS_FILE or AWS_WEB_IDENTITY_TOKEN_FILE (sudo drops "
                       "variables unless it is given -E)");
}

struct aws *aws_new(GError **error)
{
    struct aws *aws = g_new0(struct aws, 1);
    aws->region = variable("AWS_REGION") ?: variable("AWS_DEFAULT_REGION") ?: g_strdup("us-east-1");
    aws->scope = g_strdup_printf("aws:amz:%s:s3", aws->region);
    aws->ca = variable("AWS_CA_BUNDLE");
    if (aws->region[strspn(aws->region, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_")])
        fail(error, "'%s' is not a region", aws->region);
    else if (find_credentials(aws, error))
        return aws;
    aws_free(aws);
    return NULL;
}

void aws_free(struct aws *aws)
{
    for (int i = 0; i < KEYS; i++)
        g_free(aws->keys[i]);
    g_free(aws->region);
    g_free(aws->scope);
    g_free(aws->ca);
    g_free(aws->role);
    g_free(aws->identity_file);
    g_free(aws->keys_file);
    g_free(aws);
}

char *aws_chosen_endpoint(const char *service)
{
    g_autofree char *name = g_strconcat("AWS_ENDPOINT_URL_", service, NULL);
    return variable(name) ?: variable("AWS_ENDPOINT_URL");
}

char *aws_host(const struct aws *aws, const char *service)
{
    return g_strdup_printf("%s.%s.amazonaws.com%s", service, aws->region,
                           g_str_has_prefix(aws->region, "cn-") ? ".cn" : "");
}

char *aws_xml_text(const char *xml, const char *name)
{
    g_autofree char *tag = g_strdup_printf("<%s>", name);
    const char *start = strstr(xml, tag);
    return start ? g_strndup(start + strlen(tag), strcspn(start + strlen(tag), "<")) : NULL;
}

static GBytes *role_request(const struct aws *aws, const char *token)
{
    g_autofree char *session = variable("AWS_ROLE_SESSION_NAME");
    GString *form = g_string_new("Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=");
    g_string_append_uri_escaped(form, aws->role, NULL, FALSE);
    g_string_append(form, "&RoleSessionName=");
    g_string_append_uri_escaped(form, session ?: "cprof", NULL, FALSE);
    g_string_append(form, "&WebIdentityToken=");
    g_string_append_uri_escaped(form, token, NULL, FALSE);
    return g_string_free_to_bytes(form);
}

static bool assume_role(struct sender *sender, GError **error)
{
    struct aws *aws = sender->aws;
    AUTO(attempt) attempt = attempt_new(sender);
    const char *token = attempt_keep_secret(attempt, secret_read(aws->identity_file, error));
    if (!token)
        return false;
    g_autofree char *host = aws_host(aws, "sts");
    g_autofree char *url = aws_chosen_endpoint("STS") ?: g_strconcat("https://", host, NULL);
    g_autoptr(GBytes) form = role_request(aws, token);
    attempt->call.url = url;
    attempt->call.body = form;
    attempt->call.tls.ca = attempt->call.tls.ca ?: aws->ca;
    AUTO(http_answer) answer = http_client_call(sender->client, &attempt->call, error);
    if (!answer)
        return false;
    for (int i = 0; i < KEYS; i++)
        set_key(aws, i, aws_xml_text(answer->body->str, key_names[i].element));
    if (answer->status == 200 && has_keys(aws)) {
        aws->renewal = clock_unix() + ROLE_RENEWAL;
        return true;
    }
    g_autofree char *message = aws_xml_text(answer->body->str, "Message");
    g_autofree char *reason = attempt_redact(attempt, message ?: "no credentials came");
    return fail(error, "cannot assume the role %s: HTTP %ld: %s", aws->role, answer->status,
                reason);
}

bool aws_sign(struct sender *sender, struct attempt *attempt, GError **error)
{
    struct aws *aws = sender->aws;
    if ((aws->keys_file && !read_keys_file(aws, error)) ||
        (aws->identity_file && clock_unix() >= aws->renewal && !assume_role(sender, error)))
        return false;
    attempt->call.aws_scope = aws->scope;
    attempt->call.tls.ca = attempt->call.tls.ca ?: aws->ca;
    attempt->call.user = attempt_keep_secret(attempt, g_strdup(aws->keys[KEY_ID]));
    attempt->call.password = attempt_keep_secret(attempt, g_strdup(aws->keys[KEY_SECRET]));
    if (attempt_keep_secret(attempt, g_strdup(aws->keys[KEY_TOKEN])))
        attempt_add_header(attempt, "x-amz-security-token", aws->keys[KEY_TOKEN]);
    return true;
}

void aws_forget_credentials(struct aws *aws)
{
    aws->renewal = 0;
}
