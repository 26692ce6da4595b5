# Downloads FILES, a list of names and MD5 sums in turn, from MIRROR into DIRECTORY. A file is renamed
# only after its sum is verified, and an existing file with the expected sum is kept.
cmake_minimum_required(VERSION 4.4)

while(FILES)
  list(POP_FRONT FILES name expected)
  set(path "${DIRECTORY}/${name}")
  if(EXISTS "${path}")
    file(MD5 "${path}" actual)
    if(actual STREQUAL expected)
      continue()
    endif()
  endif()

  message(STATUS "Downloading ${MIRROR}/${name}")
  file(DOWNLOAD "${MIRROR}/${name}" "${path}.part" STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 60)
  list(POP_FRONT status code cause)
  if(code EQUAL 0)
    file(MD5 "${path}.part" actual)
    if(actual STREQUAL expected)
      file(RENAME "${path}.part" "${path}")
      continue()
    endif()
    set(cause "its MD5 is ${actual}, expected ${expected}")
  endif()
  file(REMOVE "${path}.part")
  message(FATAL_ERROR
    "${MIRROR}/${name}: ${cause}. Try again, or configure with -DDAHO_MNIST_MIRROR=URL.")
endwhile()
