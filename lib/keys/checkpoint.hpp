// Keeps the parts that an archive is given in separate calls consistent: all from one moment.
//
// Each part is a snapshot. If another context steps between two of the calls, the earlier tables,
// optimizers and key maps are snapshotted again with the new part. A step by the calling context,
// or a part that is given a second time, starts a new moment and leaves the earlier parts as they
// are. The exception is an optimizer, whose state is useless without matching parameters: any of
// them that the archive has only from an earlier moment with no optimizer are snapshotted again
// with it.
#pragma once

#include <variant>

#include "keys/key_map.hpp"
#include "optim/optimizer.hpp"

namespace stw::keys {

class Checkpoint {
 public:
  using Source =
      std::variant<Tensor, std::shared_ptr<const optim::Optimizer>, std::shared_ptr<const KeyMap>>;

  // `name` is a tensor's name, or the prefix for an optimizer or a key map. A failure leaves
  // `tensors` unchanged.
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
  std::vector<Part> stateless_;  // of earlier moments that had no optimizer, oldest first
  int64_t caller_ = -1, caller_changes_ = 0;
  int64_t all_changes_ = 0;  // the process's count of changes at the latest moment
};

}  // namespace stw::keys
