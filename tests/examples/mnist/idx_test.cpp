#include "mnist/idx.hpp"

#include "support/catch.hpp"
#include "test_data.hpp"

TEST_CASE("IDX files read the same under each name, gzipped or not") {
  const support::TemporaryDirectory directory;
  const mnist::Images written = test_data::make_numbered_images(1500);  // more than one chunk
  const std::string separator = GENERATE("-", ".");
  const std::string extension = GENERATE("", ".gz");
  test_data::write_split(directory, "train", written, separator, extension);
  const mnist::Images read = mnist::read_split(directory.get_path(), "train", "");
  CHECK((read.pixels == written.pixels));
  CHECK((read.labels == written.labels));
}

TEST_CASE("an invalid IDX file gives an error with its name, the cause and the remedy") {
  const support::TemporaryDirectory directory;
  const std::string images = "train-images-idx3-ubyte";
  const std::string labels = "train-labels-idx1-ubyte";
  const auto check_error = [&](const std::string& name, const std::string& cause) {
    CHECK_THROWS_WITH(
        mnist::read_split(directory.get_path(), "train", "fetch it"),
        ContainsSubstring(name) && ContainsSubstring(cause) && ContainsSubstring("fetch it"));
  };
  check_error(images, "is missing");

  SECTION("uncompressed") {
    const auto check_error_for_bytes = [&](const std::string& name, const std::string& bytes,
                                           const std::string& cause) {
      test_data::write_split(directory, "train", test_data::make_numbered_images(2));
      directory.write_file(name, bytes);
      check_error(name, cause);
    };
    check_error_for_bytes(images, "", "is empty");
    check_error_for_bytes(images, "<!DOCTYPE html><title>403 Forbidden</title>", "web page");
    check_error_for_bytes(images, test_data::encode_idx_header({2}) + "\1\2", "IDX file of images");
    check_error_for_bytes(images, test_data::encode_idx_header({2, 28, 28}).substr(0, 10),
                          "truncated in its header");
    check_error_for_bytes(images, test_data::encode_idx_header({2, 28, 28}) + "abc",
                          "truncated after 3 of 1568 bytes");
    check_error_for_bytes(images, test_data::encode_idx_header({0, 28, 28}), "has 0 images");
    check_error_for_bytes(images, test_data::encode_idx_header({0xffffffff, 28, 28}),
                          "has 4294967295 images");
    check_error_for_bytes(images, test_data::encode_idx_header({2, 32, 28}), "32 x 28");
    check_error_for_bytes(labels, test_data::encode_idx_header({3}) + "\1\2\3",
                          "3 labels for 2 images");
    check_error_for_bytes(labels, test_data::encode_idx_header({2}) + "\1\2\3",
                          "longer than its header");
    check_error_for_bytes(labels, test_data::encode_idx_header({2}) + "\1\12", "the label 10");
  }

  SECTION("gzipped") {
    test_data::write_split(directory, "train", test_data::make_numbered_images(50), "-", ".gz");
    const std::filesystem::path path = directory.get_path() / (images + ".gz");
    SECTION("truncated") {
      resize_file(path, file_size(path) - GENERATE(3, 200));
      check_error(images, "is truncated");
    }
    SECTION("with a wrong checksum") {
      std::fstream(path).seekp(-8, std::ios::end) << "oops";
      check_error(images, "corrupt");
    }
  }
}
