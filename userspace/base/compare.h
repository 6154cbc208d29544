/* For sorting numbers of any width: -1, 0 or 1. Chain the keys with ?: */
#pragma once

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
