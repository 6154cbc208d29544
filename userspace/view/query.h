/* Filter terms in a URL. They go by their options' names, with one value on each line. */
#pragma once

#include "base/http_server.h"
#include "profile/filter.h"

/* Without a time or run, the terms choose everything. Clear them even after a failure. */
bool query_read(const struct http_request *request, struct filter_terms *terms, GError **error);
void query_clear(struct filter_terms *terms);

/* Times become Unix seconds, so that the address goes on meaning the same. */
char *query_write(const struct filter_terms *terms, GError **error);
