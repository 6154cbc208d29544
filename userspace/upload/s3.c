/* s3://BUCKET/PREFIX: each window is one object, PREFIX/YYYY/MM/DD/HOST/NAME.ENDING. */
#include "export/format.h"
#include "upload/access.h"
#include "upload/aws.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._"

static char *chosen_endpoint(const struct sender *sender)
{
    return g_strdup(sender->address->settings.s3_endpoint) ?: aws_chosen_endpoint("S3");
}

static bool check(struct sender *sender, GError **error)
{
    GUri *uri = sender->address->uri;
    const char *bucket = g_uri_get_host(uri);
    const char *prefix = g_uri_get_path(uri);
    if (bucket[strspn(bucket, NAME_CHARACTERS)] || g_uri_get_port(uri) >= 0 ||
        g_uri_get_userinfo(uri) || g_uri_get_query(uri))
        return fail_usage(error, "write s3://BUCKET/PREFIX, and name the server with "
                                 "--upload-s3-endpoint");
    /* Versions of libcurl differ in how they sign any other character. */
    if (prefix[strspn(prefix, NAME_CHARACTERS "/")])
        return fail_usage(error, "a prefix may hold only letters, digits and - . _ /");
    g_autofree char *endpoint = chosen_endpoint(sender);
    const char *scheme = endpoint ? g_uri_peek_scheme(endpoint) : "https";
    if (g_strcmp0(scheme, "http") != 0 && g_strcmp0(scheme, "https") != 0)
        return fail_usage(error, "the S3 endpoint must begin with https:// or http://");
    return (sender->aws = aws_new(error));
}

static char *bucket_url(const struct sender *sender)
{
    const char *bucket = g_uri_get_host(sender->address->uri);
    g_autofree char *endpoint = chosen_endpoint(sender);
    g_autofree char *host = aws_host(sender->aws, "s3");
    if (endpoint)
        return g_build_path("/", endpoint, bucket, NULL);
    /* AWS's certificate does not cover a bucket with a dot in its name. */
    return strchr(bucket, '.') ? g_strdup_printf("https://%s/%s", host, bucket)
                               : g_strdup_printf("https://%s.%s", bucket, host);
}

static bool pack(struct sender *sender, struct profile *window, struct shipment *shipment,
                 GError **error)
{
    const struct export_format *format = sender->format;
    GBytes *body = sender_export(sender, window, error);
    if (!body)
        return false;
    const char *name = shipment->name;
    g_autofree char *bucket = bucket_url(sender);
    g_autofree char *date = g_strdup_printf("%.4s/%.2s/%.2s", name, name + 4, name + 6);
    g_autofree char *host = g_strdup(profile_get_fact(window, FACT_HOST, FACT_HOSTNAME) ?: "_");
    g_strcanon(host, NAME_CHARACTERS, '_');
    if (*host == '.')
        *host = '_';
    g_autofree char *file = g_strconcat(name, format->ending, format->gzip ? ".gz" : "", NULL);
    char *url =
        g_build_path("/", bucket, g_uri_get_path(sender->address->uri), date, host, file, NULL);
    const char *type = format->gzip ? "application/gzip" : format->media_type;
    shipment_add(shipment, (struct parcel){body, type ?: "application/octet-stream", .url = url});
    return true;
}

static bool authorize(struct sender *sender, struct attempt *attempt, GError **error)
{
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, attempt->call.body);
    attempt->call.method = "PUT";
    attempt_add_header(attempt, "x-amz-content-sha256", hash);
    return aws_sign(sender, attempt, error);
}

static void judge(struct sender *sender, const struct http_answer *answer, struct verdict *verdict)
{
    static const char *const passing[] = {"RequestTimeout",   "RequestTimeTooSkewed",
                                          "ExpiredToken",     "TokenRefreshRequired",
                                          "OperationAborted", NULL};
    g_autofree char *code = aws_xml_text(answer->body->str, "Code");
    if (!code || verdict->outcome == OUTCOME_SENT)
        return;
    g_autofree char *message = aws_xml_text(answer->body->str, "Message");
    g_autofree char *reason = g_strjoin(": ", code, message, NULL);
    verdict_set_reason(verdict, reason);
    if (g_strv_contains(passing, code))
        verdict->outcome = OUTCOME_RETRY;
    if (strstr(code, "Token"))
        aws_forget_credentials(sender->aws);
}

const struct protocol s3_protocol = {
    .scheme = "s3",
    .usage = "s3://BUCKET/PREFIX",
    .check = check,
    .pack = pack,
    .authorize = authorize,
    .judge = judge,
};
