#pragma once

#define CPROF_VERSION "0.1.0"
