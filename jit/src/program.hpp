#pragma once

#include "code.hpp"

#include <list>
#include <mutex>

namespace tandem::detail::jit {

/// One text, with its code for each signature. Tasks and runtimes know code by its address, so it stays to the end of
/// the process. Any thread.
class Program {
public:
    /// The same one for the same arguments, apart from `explain`.
    static Program& find(const Text& text);

    explicit Program(Text text) : text_(std::move(text)) {}

    const Text& text() const { return text_; }
    Code& code_for(const Signature& signature);

private:
    const Text text_;
    std::mutex mutex_;
    std::list<Code> codes_;
};

}  // namespace tandem::detail::jit
