// Prints docs/generated/coverage.md.
#include <algorithm>
#include <iostream>
#include <string_view>
#include <vector>

#include "ascend_fake/api.h"
#include "ascend_fake/coverage.h"

namespace ascend_fake {
namespace {

struct Section {
  Support support;
  std::string_view title;
  std::string_view meaning;
};

constexpr Section kSections[] = {
    {Support::kSimulated, "Simulated", "It checks its arguments and acts on the simulated machine"},
    {Support::kAccepted, "Accepted", "It is checked and stored, and has no effect that a host could see"},
    {Support::kChipLacks, "Not supported by the chip",
     "It returns `ACL_ERROR_RT_FEATURE_NOT_SUPPORT`, as the real runtime's source does for the default chip"},
    {Support::kNotSimulated, "Not simulated",
     "It returns `ACL_ERROR_RT_FEATURE_NOT_SUPPORT` and raises the finding `not-simulated`"},
};

constexpr std::string_view kIntroduction =
    R"(<!-- Generated. Do not edit: ./bazelw run //tools/coverage:page > docs/generated/coverage.md -->
# Coverage of the C API

Every function is declared and exported, and can be overridden, mocked or made to fail, whatever its support. A function
that has a behaviour may still lack one case, such as a kind of device information; that case raises `not-simulated`
and names itself. `SupportOf` in `ascend_fake/coverage.h` gives a program the same answers.

| Support | Functions | What a call does |
|---|--:|---|
)";

std::vector<std::string_view> NamesWith(Support support) {
  std::vector<std::string_view> names;
  for (int number = 0; number < static_cast<int>(Api::kCount); ++number) {
    if (const auto api = static_cast<Api>(number); SupportOf(api) == support) names.emplace_back(NameOf(api));
  }
  std::sort(names.begin(), names.end());
  return names;
}

void PrintPage() {
  std::cout << kIntroduction;
  for (const auto& [support, title, meaning] : kSections) {
    std::cout << "| " << title << " | " << NamesWith(support).size() << " | " << meaning << " |\n";
  }
  for (const Section& section : kSections) {
    std::cout << "\n## " << section.title << "\n\n";
    for (const std::string_view name : NamesWith(section.support)) std::cout << "- `" << name << "`\n";
  }
}

}  // namespace
}  // namespace ascend_fake

int main() {
  ascend_fake::PrintPage();
  return std::cout.flush() ? 0 : 1;
}
