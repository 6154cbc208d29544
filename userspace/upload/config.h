#pragma once

struct upload_config {
    char **urls;
};
