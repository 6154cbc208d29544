/* Frames for kernel addresses. They carry a name and no address, which would give away KASLR. */
#pragma once

#include "capture/query.h"
#include "capture/sideband.h"
#include "profile/profile.h"

struct kernel_frames;

struct kernel_frames *kernel_frames_new(struct query *query);
void kernel_frames_free(struct kernel_frames *frames);

/* Call when the profile that the frames go into is another. */
void kernel_frames_reset(struct kernel_frames *frames);
/* A module can be unloaded unreported, so names in modules last only until this is called. */
void kernel_frames_end_drain(struct kernel_frames *frames);
/* Follows code that comes and goes, so that a sample gets the name of its own time. */
void kernel_frames_follow(struct kernel_frames *frames, const struct change *change);

uint32_t kernel_frames_get(struct kernel_frames *frames, struct profile *profile, uint64_t address);
