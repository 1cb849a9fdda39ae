// Makes the parts that an archive is given, one call after another, hold one moment.
//
// Each part is a snapshot. If another context steps between two of the calls, the earlier tables,
// optimizers and key maps are taken again with the new one. A step of the giver's own, or a part
// that is given a second time, starts a new moment and leaves the earlier parts as they are. But
// an optimizer's state is no use without its parameters, so if the archive has only older values
// of one, given with no state, those are taken again with it.
#pragma once

#include <variant>

#include "keys/key_map.hpp"
#include "optim/optimizer.hpp"

namespace stw::keys {

class Checkpoint {
 public:
  using Source =
      std::variant<Tensor, std::shared_ptr<const optim::Optimizer>, std::shared_ptr<const KeyMap>>;

  // `name` is a tensor's, or the prefix of the others'. After a failure, `tensors` are as they
  // were.
  void add(Context& context, io::Dictionary<Tensor>& tensors, const std::string& name,
           const Source& source);

 private:
  struct Part {
    std::string name;
    Source source;
  };
  class Retake;

  bool add_alone(Context& context, io::Dictionary<Tensor>& tensors, const Part& part);

  void end_moment();
  void recall_parameters(Context& context, const optim::Optimizer& optimizer,
                         std::vector<Part>& parts) const;

  std::vector<Part> parts_;      // of the latest moment
  std::vector<Part> stateless_;  // of earlier ones that had no optimizer, oldest first
  int64_t giver_ = -1, giver_changes_ = 0;
  int64_t all_changes_ = 0;  // in the process, at that moment
};

}  // namespace stw::keys
