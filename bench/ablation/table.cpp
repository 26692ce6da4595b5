#include "table.hpp"

#include <cstddef>
#include <utility>

namespace ablation {
namespace {

std::string format_row(const Cells& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) line += " " + cell + " |";
  return line + '\n';
}

std::string format_header(const Cells& headers) {
  return format_row(headers) + format_row(Cells(headers.size(), "---"));
}

daho::Daho make_method(daho::Daho method, const Ablation& ablation) {
  ablation.apply(method);
  return method;
}

}  // namespace

Table make_matrix_table(std::string name, std::vector<Study> studies,
                        std::vector<Ablation> ablations, const daho::Daho& base) {
  ablations.insert(ablations.begin(), {"full rule", [](daho::Daho& /*method*/) {}});
  return {std::move(name), [base, studies = std::move(studies), ablations = std::move(ablations)] {
            Cells headers{"Change"};
            for (const Study& study : studies) headers.append_range(study.headers);
            std::string markdown = format_header(headers);
            for (const Ablation& ablation : ablations) {
              Cells cells{ablation.name};
              for (const Study& study : studies) {
                cells.append_range(study.measure(make_method(base, ablation)));
              }
              markdown += format_row(cells);
            }
            return markdown;
          }};
}

Table make_paired_table(std::string name, std::vector<PairedAblation> pairs,
                        const daho::Daho& base) {
  return {std::move(name), [base, pairs = std::move(pairs)] {
            std::string markdown = format_header({"Change", "Measure", "Full rule", "Changed"});
            for (const auto& [ablation, study] : pairs) {
              const Cells full = study.measure(base);
              const Cells changed = study.measure(make_method(base, ablation));
              for (std::size_t k = 0; k < study.headers.size(); ++k) {
                markdown += format_row({ablation.name, study.headers[k], full[k], changed[k]});
              }
            }
            return markdown;
          }};
}

}  // namespace ablation
