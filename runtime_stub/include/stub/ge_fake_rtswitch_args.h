// A recorded stream switch.
//
//   const ge::GetAllSwitchArgs& first = recorder.GetAllSwitchArgs().front();
//   EXPECT_EQ(first.GetLeftAddress(), counter);
#pragma once

#include <cstdint>
#include <string>

namespace ge {

struct GetAllSwitchArgs {
  GetAllSwitchArgs(const void* left, const void* right) : operands_{left, right} {}
  GetAllSwitchArgs(const GetAllSwitchArgs&) = delete;
  GetAllSwitchArgs& operator=(const GetAllSwitchArgs&) = delete;

  const void* GetLeftAddress() const { return operands_[0]; }
  const void* GetRightAddress() const { return operands_[1]; }

  // Null: only launches keep their task tag.
  const std::string* GetTag() const { return nullptr; }

 private:
  const void* operands_[2];
  // The graph compiler's args_checker.h reads this by name.
  [[maybe_unused]] uint64_t switch_addr_ = reinterpret_cast<uintptr_t>(operands_);
};

}  // namespace ge
