cmake_minimum_required(VERSION 3.16)
project(user C CXX)
enable_testing()

find_package(ascend_fake 0.1 REQUIRED)
if(GOOGLETEST_SOURCE)
  add_subdirectory("${GOOGLETEST_SOURCE}" googletest EXCLUDE_FROM_ALL)
else()
  find_package(GTest REQUIRED)
endif()

add_executable(user_test user_test.cc)
target_link_libraries(user_test PRIVATE ascend_fake::gtest ascend_fake::fakers GTest::gtest_main)

add_executable(program program.c)
target_link_libraries(program PRIVATE ascend_fake::ascend_fake)

add_executable(permissive permissive.c)
target_link_libraries(permissive PRIVATE ascend_fake::permissive)

foreach(name user_test program permissive)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
