// acl*: initialisation.
#include "sim/platform/init.h"

#include "sim/dispatch/behaviour.h"

namespace ascend_fake::sim {

SIMULATE(aclInit, Initialise);
SIMULATE(aclFinalize, Finalise);
SIMULATE(aclFinalizeReference, FinaliseReference);
SIMULATE(aclInitCallbackRegister, AddInitCallback);
SIMULATE(aclInitCallbackUnRegister, RemoveInitCallback);
SIMULATE(aclFinalizeCallbackRegister, AddFinaliseCallback);
SIMULATE(aclFinalizeCallbackUnRegister, RemoveFinaliseCallback);

}  // namespace ascend_fake::sim
