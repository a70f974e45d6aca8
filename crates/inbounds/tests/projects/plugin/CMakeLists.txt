cmake_minimum_required(VERSION 3.20)
project(CountCalls C CXX)

find_package(LLVM REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR})
include(AddLLVM)

add_library(CountCalls MODULE CountCalls.cpp)
target_compile_features(CountCalls PRIVATE cxx_std_17)
target_compile_options(CountCalls PRIVATE -fno-rtti)
target_include_directories(CountCalls PRIVATE ${LLVM_INCLUDE_DIRS})

configure_lit_site_cfg(${PROJECT_SOURCE_DIR}/test/lit.site.cfg.py.in ${PROJECT_BINARY_DIR}/test/lit.site.cfg.py
  MAIN_CONFIG ${PROJECT_SOURCE_DIR}/test/lit.cfg.py)
