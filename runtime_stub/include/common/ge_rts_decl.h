// Stands in for the graph compiler's own declarations of retired rt* calls and types, which would clash with ours.
#pragma once

#include "ascend_fake/api.h"
