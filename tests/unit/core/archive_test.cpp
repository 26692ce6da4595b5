#include <daho/core/archive.hpp>

#include "support/catch.hpp"

TEST_CASE("a matrix with an empty dimension keeps its shape") {
  const auto [row_count, column_count] = GENERATE(table<int, int>({{1000, 0}, {0, 1000}, {2, 3}}));
  Eigen::MatrixXd written = Eigen::MatrixXd::Ones(row_count, column_count);
  daho::Bytes bytes;
  daho::Archive::writer(bytes)(written);
  Eigen::MatrixXd read;
  daho::Archive reader = daho::Archive::reader(bytes);
  reader(read);
  REQUIRE(reader.complete());
  CHECK(read.rows() == row_count);
  CHECK(read.cols() == column_count);
  CHECK(read.sum() == row_count * column_count);
}
