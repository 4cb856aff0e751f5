cmake_minimum_required(VERSION 3.16)
project(example LANGUAGES C)

find_package(zkrig 0.1 REQUIRED)

add_executable(example example.c)
target_link_libraries(example PRIVATE zkrig::zkrig)

add_executable(example_static example.c)
target_link_libraries(example_static PRIVATE zkrig::static)
