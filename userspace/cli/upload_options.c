#include "cli/upload_options.h"

#include "base/clock.h"
#include "upload/config.h"

#define FIELD(name) offsetof(struct upload_config, name)

const struct option_group destination_options = {
    "Uploads",
    (const struct option[]){
        {"upload", 0, OPTION_REPEATED, FIELD(urls), "URL",
         "send each window to http(s)://, s3://, pyroscope+http(s)://, parca+http(s):// or "
         "otlp+http(s)://; repeatable"},
        {"upload-jitter", 0, OPTION_DURATION, FIELD(jitter), "TIME",
         "wait up to this long before a window's first try (half a window, at most 30s)", 0, HOUR},
        {0},
    },
};

const struct option_group upload_options = {
    "Upload requests (URL#token-file=FILE&tenant=NAME sets these for one destination)",
    (const struct option[]){
        {"upload-token-file", 0, OPTION_TEXT, FIELD(settings.token_file), "FILE",
         "a bearer token; like every file here, it is read again when it changes"},
        {"upload-user", 0, OPTION_TEXT, FIELD(settings.user), "NAME", "for basic authentication"},
        {"upload-password-file", 0, OPTION_TEXT, FIELD(settings.password_file), "FILE",
         "that user's password"},
        {"upload-tenant", 0, OPTION_TEXT, FIELD(settings.tenant), "NAME", "sent as X-Scope-OrgID"},
        {"upload-header", 0, OPTION_REPEATED, FIELD(headers), "'NAME: VALUE'",
         "one more header, for all destinations"},
        {"upload-header-file", 0, OPTION_TEXT, FIELD(settings.header_file), "FILE",
         "more headers, one on each line: the place for secret ones"},
        {"upload-ca", 0, OPTION_TEXT, FIELD(settings.tls.ca), "FILE",
         "trust these certificates in place of the system's"},
        {"upload-cert", 0, OPTION_TEXT, FIELD(settings.tls.cert), "FILE", "a client certificate"},
        {"upload-key", 0, OPTION_TEXT, FIELD(settings.tls.key), "FILE", "its key"},
        {"upload-s3-endpoint", 0, OPTION_TEXT, FIELD(settings.s3_endpoint), "URL",
         "an S3 server other than AWS's"},
        {"upload-sample-tags", 0, OPTION_LIST, FIELD(sample_tags), "KEY[,KEY]",
         "tags of samples that become labels in Pyroscope, Parca and OTLP, for all destinations"},
        {"upload-timeout", 0, OPTION_DURATION, FIELD(timeout), "TIME",
         "the longest that one request may take, for all destinations (60s)", 10 * MILLISECOND,
         HOUR},
        {0},
    },
};
