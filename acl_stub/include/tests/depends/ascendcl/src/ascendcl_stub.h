// One of the paths by which the graph compiler's tests include this header.
#pragma once

#include <ascendcl_stub.h>
