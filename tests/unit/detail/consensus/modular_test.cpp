#include <daho/detail/consensus/modular.hpp>

#include "support/catch.hpp"

TEST_CASE("residues multiply and divide exactly") {
  using daho::detail::Residue;
  const Residue power(std::int64_t{1} << 60U);
  CHECK((power * power).to_signed() == std::int64_t{1} << 59U);
  CHECK((Residue(-1) * Residue(-1)).to_signed() == 1);
  CHECK((Residue(-1'000'000'007) * Residue(998'244'353)).to_signed() == -998'244'359'987'710'471);
  CHECK(Residue(-123'456'789).compute_inverse() * Residue(-123'456'789) == Residue(1));
}
