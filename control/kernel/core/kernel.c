#include "kernel/core/kernel.h"

struct kernel kernel;
