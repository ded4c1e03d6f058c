#pragma once

namespace tandem::detail {

/// How many forks lie between the process that loaded Tandem and this one. It makes no system call.
int fork_count();

}  // namespace tandem::detail
