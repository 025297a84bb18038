// aclInit and aclFinalize. They gate nothing but the dump calls.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "ascend_fake/api.h"

namespace ascend_fake::sim {

void Initialise(const char* config_path);
void Finalise();

// Leaves the new count in `count`, if that is not null.
void FinaliseReference(uint64_t* count);

bool Initialised();

// The two steps of reading a configuration file, which refuse with ACL's codes.
std::string ReadConfig(const char* path);
nlohmann::json ParseConfig(const std::string& text, const char* path);

void AddInitCallback(uint32_t type, aclInitCallbackFunc callback, void* argument);
void RemoveInitCallback(uint32_t type, aclInitCallbackFunc callback);
void AddFinaliseCallback(uint32_t type, aclFinalizeCallbackFunc callback, void* argument);
void RemoveFinaliseCallback(uint32_t type, aclFinalizeCallbackFunc callback);

}  // namespace ascend_fake::sim
