add_executable(kmeans kmeans.cpp)
target_link_libraries(kmeans PRIVATE strida::strida strida_options)
target_compile_definitions(kmeans PRIVATE DIGITS_PATH="${CMAKE_CURRENT_SOURCE_DIR}/data/digits.npy")

find_package(ZLIB REQUIRED)
add_executable(train train.cpp)
target_link_libraries(train PRIVATE strida::strida strida_options ZLIB::ZLIB)

add_subdirectory(c)
