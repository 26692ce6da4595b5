// Prints one ablation table as Markdown, or without --table the names of all tables.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>

#include "mnist/digits.hpp"
#include "tables.hpp"

int main(int argc, char** argv) try {
  ablation::Settings settings{.mnist_directory = mnist::DataSettings::get_default_directory()};
  std::string table_name;
  CLI::App app("Measures default DAHO with each of its mechanisms turned off.");
  app.add_option("--table", table_name, "The table to print; without it, the names are listed");
  app.add_flag("--quick", settings.is_quick, "A tenth of the problems or of the rounds");
  app.add_option("--seeds", settings.seed_count, "Runs of each neural network")
      ->check(CLI::PositiveNumber);
  app.add_option("--mnist", settings.mnist_directory, "Directory with MNIST's IDX files");
  app.add_option("--fashion", settings.fashion_directory, "The same for Fashion-MNIST");
  app.add_option("--nist", settings.nist_directory, "Directory with NIST's .dat files");
  CLI11_PARSE(app, argc, argv);

  std::vector<ablation::Table> tables = ablation::make_deterministic_tables(settings);
  tables.append_range(ablation::make_sampled_tables(settings));
  if (table_name.empty()) {
    for (const ablation::Table& table : tables) std::cout << table.name << '\n';
    return 0;
  }
  const auto table = std::ranges::find(tables, table_name, &ablation::Table::name);
  if (table == tables.end()) {
    throw std::invalid_argument("--table " + table_name +
                                ": expected one of the names that are listed without --table");
  }
  std::cout << table->format();
} catch (const std::exception& error) {
  std::cerr << "daho-ablation: " << error.what() << '\n';
  return 1;
}
