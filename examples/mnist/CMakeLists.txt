add_library(daho_mnist STATIC convolution.cpp cost.cpp digits.cpp idx.cpp network.cpp partition.cpp)
set_target_properties(daho_mnist PROPERTIES UNITY_BUILD ON)
target_compile_definitions(daho_mnist PRIVATE DAHO_BUILD_DIR="${CMAKE_BINARY_DIR}")
target_link_libraries(daho_mnist PUBLIC daho_layers ZLIB::ZLIB)

add_executable(daho-mnist main.cpp)
target_link_libraries(daho-mnist PRIVATE daho_mnist daho_runner)

set(DAHO_MNIST_MIRROR https://ossci-datasets.s3.amazonaws.com/mnist
  CACHE STRING "Where download-mnist finds the four files")
set(files
  train-images-idx3-ubyte.gz f68b3c2dcbeaaa9fbdd348bbdeb94873
  train-labels-idx1-ubyte.gz d53e105ee54ea40749a09fcbcd1e9432
  t10k-images-idx3-ubyte.gz 9fb629c4189551a2d022fa330f9573f3
  t10k-labels-idx1-ubyte.gz ec29112dd5afa0611ce80d1b7f02629c)
add_custom_target(download-mnist
  COMMAND ${CMAKE_COMMAND} -DMIRROR=${DAHO_MNIST_MIRROR} -DDIRECTORY=${CMAKE_BINARY_DIR}/data/mnist
    "-DFILES=${files}" -P ${CMAKE_CURRENT_SOURCE_DIR}/download.cmake
  VERBATIM)
