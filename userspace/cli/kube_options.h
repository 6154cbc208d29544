#pragma once

#include "cli/option.h"

extern const struct option_group kube_options; /* fills a struct kube_config */
