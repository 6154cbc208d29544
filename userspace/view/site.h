/* What the page of `cprof view` asks about stored windows. */
#pragma once

#include "base/http_server.h"

/* The only other origin that may read anything, and only profiles. */
#define VIEWER_ORIGIN "https://profiler.firefox.com"

struct site;

/* Borrows `paths`, which are DATA arguments. */
struct site *site_new(const char *const *paths, GError **error);
void site_free(struct site *site);
DEFINE_AUTO(site)

/* An http_handler for paths below the token. */
void site_answer(void *site, struct http_request *request, const char *path);
/* Hands a Firefox Profiler file to the viewer. */
void site_send_profile(struct http_request *request, GBytes *profile);
