#pragma once

#include <string>

namespace tandem::detail {

class Instance;

/// The text for `RuntimeOptions::explains`, of an instance whose engine has shut down.
std::string explain(Instance& instance);

}  // namespace tandem::detail
