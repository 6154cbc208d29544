#include "base/http_client.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "base/clock.h"
#include "base/library.h"
#include "base/version.h"

#define ANSWER_SIZE_MAX ((size_t)64 * 1024)
#define CONNECT_SECONDS 10L
/* A new connection reads the certificate files again, and may reach another server of a pool. */
#define CONNECTION_SECONDS 600L
#define BACKOFF_FIRST (250 * MILLISECOND)

#define FUNCTIONS(X)                                                                               \
    X(curl_global_init)                                                                            \
    X(curl_easy_init)                                                                              \
    X(curl_easy_setopt)                                                                            \
    X(curl_easy_getinfo)                                                                           \
    X(curl_easy_strerror)                                                                          \
    X(curl_easy_cleanup)                                                                           \
    X(curl_multi_init)                                                                             \
    X(curl_multi_add_handle)                                                                       \
    X(curl_multi_perform)                                                                          \
    X(curl_multi_poll)                                                                             \
    X(curl_multi_wakeup)                                                                           \
    X(curl_multi_info_read)                                                                        \
    X(curl_multi_remove_handle)                                                                    \
    X(curl_multi_cleanup)                                                                          \
    X(curl_slist_append)                                                                           \
    X(curl_slist_free_all)
DEFINE_LIBRARY(curl, "libcurl.so.4", FUNCTIONS)

#define SET(option, value) curl.curl_easy_setopt(easy, CURLOPT_##option, value)

struct http_client {
    CURLM *multi;
    _Atomic int64_t deadline;
};

struct transfer {
    CURL *easy;
    const struct http_call *call;
    struct http_answer *answer;
    char problem[CURL_ERROR_SIZE];
};

struct http_client *http_client_new(GError **error)
{
    if (!curl_load(error))
        return NULL;
    curl.curl_global_init(CURL_GLOBAL_DEFAULT);
    struct http_client *client = g_new(struct http_client, 1);
    *client = (struct http_client){curl.curl_multi_init(), INT64_MAX};
    return client;
}

void http_client_free(struct http_client *client)
{
    curl.curl_multi_cleanup(client->multi);
    g_free(client);
}

void http_client_set_deadline(struct http_client *client, int64_t deadline)
{
    client->deadline = deadline;
    curl.curl_multi_wakeup(client->multi);
}

static size_t take_bytes(char *bytes, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    const struct http_call *call = transfer->call;
    struct http_answer *answer = transfer->answer;
    curl.curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &answer->status);
    if (call->receive && answer->status == 200)
        return call->receive(call->context, bytes, size) ? size : 0;
    g_string_append_len(answer->body, bytes, MIN(size, ANSWER_SIZE_MAX - answer->body->len));
    return size;
}

static void describe_connection(CURL *easy, const struct http_call *call)
{
    SET(PROTOCOLS_STR, "http,https");
    SET(NOSIGNAL, 1L);
    SET(TCP_KEEPALIVE, 1L);
    SET(CONNECTTIMEOUT, CONNECT_SECONDS);
    SET(MAXLIFETIME_CONN, CONNECTION_SECONDS);
    SET(TIMEOUT_MS, (long)(call->timeout / MILLISECOND));
    SET(SSLCERT, call->tls.cert);
    SET(SSLKEY, call->tls.key);
    if (call->shuns_proxy)
        SET(PROXY, "");
    if (call->tls.ca) {
        SET(CAINFO, call->tls.ca);
        SET(CAPATH, NULL);
        SET(CA_CACHE_TIMEOUT, 0L);
    }
}

static void describe_request(CURL *easy, const struct http_call *call)
{
    SET(URL, call->url);
    SET(CUSTOMREQUEST, call->method);
    SET(USERAGENT, "cprof/" CPROF_VERSION);
    SET(USERNAME, call->user);
    SET(PASSWORD, call->password);
    if (call->aws_scope)
        SET(AWS_SIGV4, call->aws_scope);
    if (call->body) {
        SET(POSTFIELDSIZE_LARGE, (curl_off_t)g_bytes_get_size(call->body));
        SET(POSTFIELDS, g_bytes_get_data(call->body, NULL) ?: "");
    }
}

static CURLcode perform(struct http_client *client, CURL *easy)
{
    for (;;) {
        int count = 0;
        curl.curl_multi_perform(client->multi, &count);
        const CURLMsg *message = curl.curl_multi_info_read(client->multi, &count);
        if (message)
            return message->data.result;
        int64_t left = client->deadline - clock_monotonic();
        if (left <= 0) {
            /* Else removing it would wait for a name lookup that hangs. */
            SET(QUICK_EXIT, 1L);
            return CURLE_OPERATION_TIMEDOUT;
        }
        curl.curl_multi_poll(client->multi, NULL, 0, (int)(MIN(left, MINUTE) / MILLISECOND) + 1,
                             NULL);
    }
}

struct http_answer *http_client_call(struct http_client *client, const struct http_call *call,
                                     GError **error)
{
    AUTO(http_answer) answer = g_new0(struct http_answer, 1);
    answer->body = g_string_new(NULL);
    CURL *easy = curl.curl_easy_init();
    struct transfer transfer = {easy, call, answer};
    struct curl_slist *headers = NULL;
    for (guint i = 0; i < call->headers->len; i++)
        headers = curl.curl_slist_append(headers, call->headers->pdata[i]);
    describe_connection(easy, call);
    describe_request(easy, call);
    SET(HTTPHEADER, headers);
    SET(WRITEFUNCTION, take_bytes);
    SET(WRITEDATA, &transfer);
    SET(ERRORBUFFER, transfer.problem);

    curl.curl_multi_add_handle(client->multi, easy);
    CURLcode result = perform(client, easy);
    curl_off_t seconds = 0;
    curl.curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &answer->status);
    curl.curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &seconds);
    answer->retry_after = CLAMP(seconds, 0, HOUR / SECOND) * SECOND;
    curl.curl_multi_remove_handle(client->multi, easy);
    curl.curl_easy_cleanup(easy);
    curl.curl_slist_free_all(headers);
    /* A server may refuse and hang up before it has read the whole body. */
    if (result == CURLE_OK || answer->status >= 400)
        return g_steal_pointer(&answer);
    fail(error, "%s", *transfer.problem ? transfer.problem : curl.curl_easy_strerror(result));
    return NULL;
}

void http_answer_free(struct http_answer *answer)
{
    g_string_free(answer->body, TRUE);
    g_free(answer);
}

int64_t http_backoff(unsigned failures)
{
    int64_t longest = MIN(BACKOFF_FIRST << MIN(failures - 1, 16), MINUTE);
    return (int64_t)((double)longest * g_random_double_range(0.5, 1));
}
