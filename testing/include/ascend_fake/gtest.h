// Everything for testing CANN host code with GoogleTest.
//
//   class AddTest : public ascend_fake::Test {};  // A fresh machine per test; any finding fails the test.
//
//   TEST_F(AddTest, SurvivesOutOfMemory) {
//     Fail<aclrtMalloc>(ACL_ERROR_RT_MEMORY_ALLOCATION).OnCall(2);
//     EXPECT_NE(RunAdd(), ACL_SUCCESS);
//   }
#pragma once

// IWYU pragma: begin_exports
#include "ascend_fake/api.h"
#include "ascend_fake/gtest/faults.h"
#include "ascend_fake/gtest/findings.h"
#include "ascend_fake/gtest/fixture.h"
#include "ascend_fake/gtest/matchers.h"
#include "ascend_fake/gtest/mock.h"
#include "ascend_fake/gtest/queries.h"
#include "ascend_fake/gtest/records.h"
#include "ascend_fake/gtest/scoped_machine.h"
#include "ascend_fake/gtest/scoped_stub.h"
#include "ascend_fake/gtest/sweep.h"
#include "ascend_fake/kernel.h"
#include "ascend_fake/machine.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
// IWYU pragma: end_exports
