/* Names of pods and containers from the files that the kubelet, Docker and Podman keep. */
#pragma once

#include "kube/identity.h"

/* Fills in what it finds under `root`. It opens no log and no socket. */
void node_files_describe(const char *root, struct identity *identity);
