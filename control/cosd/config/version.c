#include "cosd/config/version.h"

const char cos_version[] = COS_VERSION;
