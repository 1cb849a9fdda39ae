#include <stdexcept>

#include "team.hpp"

namespace classifier {

std::unique_ptr<Team> mpi_team(const strewn::Context& /*context*/,
                               const std::string& /*checkpoint*/, const std::string& /*recipe*/) {
  throw std::runtime_error("--distributed needs a build with Open MPI and -Dmpi=enabled");
}

}  // namespace classifier
