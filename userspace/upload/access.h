/* The headers and credentials of a request. Their files are read for each try. */
#pragma once

#include "upload/protocol.h"

struct attempt *attempt_new(const struct sender *sender);
void attempt_free(struct attempt *attempt);
DEFINE_AUTO(attempt)

void attempt_add_header(struct attempt *attempt, const char *name, const char *value);
/* Takes over the text, which may be NULL, and returns it. */
const char *attempt_keep_secret(struct attempt *attempt, char *secret);
/* Replaces each secret in a server's text, and shortens that to fit a line. */
char *attempt_redact(const struct attempt *attempt, const char *text);

/* The tenant, and the user's own headers. */
bool access_add_headers(struct sender *sender, struct attempt *attempt, GError **error);
bool access_authorize(struct sender *sender, struct attempt *attempt, GError **error);
/* Tries every setting and file once, so that a mistake shows at the start. */
bool access_check(struct sender *sender, GError **error);
