/* Turning what a file says about an address into frames of the model. */
#pragma once

#include "binary/binary.h"
#include "profile/profile.h"

uint32_t native_frames_library(struct profile *profile, const char *path,
                               const struct binary_names *names);
/* Appends struct frame rows, outermost first, as a frame_expander does. */
void native_frames_append(struct profile *profile, uint32_t library,
                          const struct address_name *name, GArray *frames);
