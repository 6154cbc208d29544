/* Fetching debug files from debuginfod servers that the user named, into the user's cache. */
#pragma once

#include "base/error.h"

/* The folder that files are fetched into, which serves as a debug folder. */
char *debuginfod_cache_folder(void);

struct debuginfod;

/* Sets variables of the environment, so no other thread may be reading it. */
struct debuginfod *debuginfod_open(char **urls, GError **error);
void debuginfod_close(struct debuginfod *servers);

/* Waits for the servers, and asks about each build id only once. */
void debuginfod_fetch(struct debuginfod *servers, const char *build_id);
/* Makes the present fetch and all later ones give up. Safe from any thread. */
void debuginfod_cancel(struct debuginfod *servers);
