// One of the paths by which the graph compiler's tests include this header.
#pragma once

#include <stub/gert_runtime_stub.h>
