// Looks up registered operators.
//
//   auto registry = gert::DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry();
//   ge::graphStatus status = registry->GetOpImpl("Add")->infer_shape(context);
//
// A process has one table of operators, and every registry object is a view of it.
#pragma once

#include <memory>
#include <vector>

#include "register/op_impl_kernel_registry.h"

namespace gert {

enum class OppImplVersionTag { kOpp, kOppKernel, kVersionEnd = 20 };

// Shared libraries of operators.
class OppSoDesc {
 public:
  OppSoDesc(std::vector<ge::AscendString> paths, ge::AscendString package)
      : paths_(std::move(paths)), package_(std::move(package)) {}
  std::vector<ge::AscendString> GetSoPaths() const { return paths_; }
  ge::AscendString GetPackageName() const { return package_; }

 private:
  std::vector<ge::AscendString> paths_;
  ge::AscendString package_;
};

class OpImplSpaceRegistryV2 {
 public:
  // Loads the libraries for good. Logs the reason if one does not load.
  ge::graphStatus AddSoToRegistry(const OppSoDesc& libraries);
  // Null if nothing is registered for the type.
  const OpImplKernelRegistry::OpImplFunctionsV2* GetOpImpl(const ge::char_t* op_type) const;
};

using OpImplSpaceRegistryV2Ptr = std::shared_ptr<OpImplSpaceRegistryV2>;

class DefaultOpImplSpaceRegistryV2 {
 public:
  static DefaultOpImplSpaceRegistryV2& GetInstance();

  // kOpp has a registry from the start.
  OpImplSpaceRegistryV2Ptr GetSpaceRegistry(OppImplVersionTag version = OppImplVersionTag::kOpp) const;
  ge::graphStatus SetSpaceRegistry(const OpImplSpaceRegistryV2Ptr& registry,
                                   OppImplVersionTag version = OppImplVersionTag::kOpp);
  void ClearSpaceRegistry();

 private:
  DefaultOpImplSpaceRegistryV2() = default;

  std::map<OppImplVersionTag, OpImplSpaceRegistryV2Ptr> registries_{
      {OppImplVersionTag::kOpp, std::make_shared<OpImplSpaceRegistryV2>()}};
};

}  // namespace gert
