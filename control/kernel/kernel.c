#include "kernel/kernel.h"

struct kernel kernel;
