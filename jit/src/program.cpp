#include "program.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace tandem::detail::jit {

Program& Program::find(const Text& text) {
    const SourceOptions& options = text.options;
    auto key = std::tuple{text.name,
                          text.source,
                          options.compiler,
                          options.fallback_compiler,
                          options.gpu_compiler_folder,
                          options.checks_footprints,
                          options.may_fail,
                          options.is_serial,
                          options.variant};
    static std::mutex mutex;
    static auto& programs = *new std::map<decltype(key), Program>;
    const std::lock_guard lock{mutex};
    return programs.try_emplace(std::move(key), text).first->second;
}

Code& Program::code_for(const Signature& signature) {
    const std::lock_guard lock{mutex_};
    const auto found = std::ranges::find(codes_, signature, &Code::signature);
    return found != codes_.end() ? *found : codes_.emplace_back(text_, signature);
}

}  // namespace tandem::detail::jit
