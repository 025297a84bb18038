#include "ascend_fake/machine.h"

extern "C" const bool ascend_fake_permissive_by_default = true;
