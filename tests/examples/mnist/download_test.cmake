# Runs the download script against a file:// mirror in WORK.
cmake_minimum_required(VERSION 4.4)

# Expects a download to print `pattern`, and to leave exactly the files that follow.
function(check_download expected_success pattern)
  execute_process(
    COMMAND ${CMAKE_COMMAND} -DMIRROR=file://${WORK}/mirror -DDIRECTORY=${WORK}/data
      "-DFILES=images.gz;${images_sum};labels.gz;${labels_sum}" -P ${SCRIPT}
    RESULT_VARIABLE code OUTPUT_VARIABLE output ERROR_VARIABLE output)
  file(GLOB actual_files RELATIVE ${WORK}/data ${WORK}/data/*)
  string(COMPARE EQUAL ${code} 0 succeeded)
  if(NOT succeeded EQUAL expected_success OR NOT output MATCHES "${pattern}"
      OR NOT actual_files STREQUAL "${ARGN}")
    message(FATAL_ERROR
      "Expected '${pattern}' and '${ARGN}', got ${code}, '${actual_files}':\n${output}")
  endif()
endfunction()

string(MD5 images_sum "images")
string(MD5 labels_sum "labels")
file(REMOVE_RECURSE ${WORK})
file(WRITE ${WORK}/mirror/images.gz "images")
check_download(0 "labels.gz:.*DAHO_MNIST_MIRROR" images.gz)

file(WRITE ${WORK}/mirror/labels.gz "<html>Not found</html>")
check_download(0 "labels.gz:.*MD5.*${labels_sum}" images.gz)

# A corrupt copy is fetched again.
file(WRITE ${WORK}/mirror/labels.gz "labels")
file(WRITE ${WORK}/data/images.gz "ima")
check_download(1 "images.gz.*labels.gz" images.gz labels.gz)

# Verified copies need no mirror.
file(REMOVE_RECURSE ${WORK}/mirror)
check_download(1 "^$" images.gz labels.gz)
