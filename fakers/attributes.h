// Finds registered operators, and puts a test's named attributes in the order that operator code reads them.
#pragma once

#include <algorithm>
#include <string>

#include "ascend_fake/internal/node.h"
#include "base/registry/op_impl_space_registry_v2.h"
#include "fakers/diagnostics.h"

namespace ascend_fake::internal {

using OpFunctions = gert::OpImplKernelRegistry::OpImplFunctionsV2;

inline const OpFunctions* FindOperator(const std::string& type) {
  const auto registry = gert::DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry();
  return registry != nullptr ? registry->GetOpImpl(type.c_str())
                             : gert::OpImplSpaceRegistryV2().GetOpImpl(type.c_str());
}

// `setter` is what the test calls to give attributes.
inline void AppendAttributes(Node& node, const NamedAttrs& given, const char* setter) {
  const auto append = [&](const char* name, const ge::AnyValue& value) {
    if (value.IsEmpty())
      Stop("attribute \"", name, "\" of ", node.type, " has no value. Give it one with ", setter, ".");
    if (node.attrs.AppendAny(value)) return;
    Stop(setter, " gives attribute \"", name,
         "\" a type that a context cannot hold. Use bool, int64_t (not int), float "
         "(not double), std::string, ge::DataType, a std::vector of one of these, or a std::vector of int64_t or float "
         "vectors.");
  };
  const OpFunctions* functions = FindOperator(node.type);
  for (const auto& [name, value] : given) {
    if (functions == nullptr || functions->unique_private_attrs.count(name.c_str()) == 0) append(name.c_str(), value);
  }
  if (functions == nullptr) return;
  for (const auto& attr : functions->private_attrs) {
    const char* name = attr.first.GetString();
    const auto chosen = std::find_if(given.begin(), given.end(), [&](const auto& each) { return each.first == name; });
    append(name, chosen == given.end() ? attr.second : chosen->second);
  }
}

}  // namespace ascend_fake::internal
