#include "loop/counters.h"

struct counters counters;
