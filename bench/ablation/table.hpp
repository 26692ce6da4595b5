#pragma once

#include <daho/methods/daho.hpp>
#include <functional>
#include <string>
#include <vector>

namespace ablation {

using Cells = std::vector<std::string>;

/// A set of problems. `measure(method)` solves them, and returns one cell for each header.
struct Study {
  Cells headers;
  std::function<Cells(const daho::Daho&)> measure;
};

/// One row of a table. `apply` changes the table's base method.
struct Ablation {
  std::string name;
  void (*apply)(daho::Daho&);
};

/// An ablation, with the study that shows its effect.
struct PairedAblation {
  Ablation ablation;
  Study study;
};

/// A table, which `format()` measures and returns as Markdown.
struct Table {
  std::string name;
  std::function<std::string()> format;
};

/// A table with a row for the full rule and for each ablation, and the columns of every study.
/// The full rule is `base`, which each study measures first.
Table make_matrix_table(std::string name, std::vector<Study> studies,
                        std::vector<Ablation> ablations, const daho::Daho& base = {});

/// A table that compares each ablation with the full rule, `base`, on its own study.
Table make_paired_table(std::string name, std::vector<PairedAblation> pairs,
                        const daho::Daho& base = {});

}  // namespace ablation
