cmake_minimum_required(VERSION 3.22)
project(CApi LANGUAGES C)

find_package(TileGemm 0.1 REQUIRED)

add_executable(c-api main.c)
target_link_libraries(c-api PRIVATE TileGemm::CAPI)
