#!/bin/bash
# Usage: headers_test.sh COMPILER HEADER...
# Each C header compiles alone as strict C and C++, and ApiOf explains itself when it refuses.
set -euo pipefail

compiler=$1
shift

sources=()
for header in "$@"; do
  sources+=("$TEST_TMPDIR/${header//\//_}.c")
  printf '#include "%s"\ntypedef int not_empty;\n' "$header" >"${sources[-1]}"
done

# With only one of the clients' include roots, since the rt* headers must find each other from any of them.
flags=(-fsyntax-only -Wall -Wextra -pedantic -Werror -I. -Iapi/include)
"$compiler" -x c -std=c11 -Wstrict-prototypes "${flags[@]}" "${sources[@]}"
"$compiler" -x c++ -std=c++11 "${flags[@]}" "${sources[@]}"

# The graph compiler's headers take the place of the empty ones, and a client's own types the place of ours.
mkdir "$TEST_TMPDIR/acl"
echo 'typedef int from_the_graph_compiler;' >"$TEST_TMPDIR/acl/acl_mdl.h"
"$compiler" -x c "-I$TEST_TMPDIR" "${flags[@]}" - <<'SOURCE'
#define ACL_PROF_TENSOR_INFO_DEFINED
typedef struct { int mine; } aclprofEventAttributes;
#include "acl/acl.h"
#include "acl/acl_prof.h"
from_the_graph_compiler value;
SOURCE

refusal=$("$compiler" -x c++ -std=c++17 "${flags[@]}" -Iapi/pkg_inc/runtime - 2>&1 <<'SOURCE' || true
#include "ascend_fake/api_of.h"
aclError MyFree(void*);
auto api = ascend_fake::ApiOf<MyFree>::value;
SOURCE
)
grep -F "not one of CANN's rt* or acl* C functions" <<<"$refusal"
