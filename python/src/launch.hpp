#pragma once

#include "gil.hpp"

#include <tandem/jit.hpp>

#include <string>
#include <vector>

namespace tandem::python {

/// A kernel with its grid and footprints, and all else that its launches have in common.
class Launch {
public:
    /// By the number that an item returns, less one: the text before the index and after it, or only the first.
    using Messages = std::vector<std::pair<std::string, std::string>>;
    using Ranges = std::vector<std::pair<Index, Index>>;

    Launch(const std::string& function, std::string text, std::string label, const Ranges& grid, Messages messages,
           int site_bits, std::vector<std::string> fallback_compiler, const std::string& gpu_compiler_folder,
           bool is_serial);

    /// Each adds a parameter, whose value is the argument at `position`.
    void add_view(std::size_t position, char kind, int bytes, const std::string& mode, const std::string& footprint,
                  const Ranges& ranges, int axis, Index scale);
    void add_total(std::size_t position, char kind, int bytes, const std::string& operation);
    /// `part` is "int", or the attribute that is passed as a double.
    void add_number(std::size_t position, const std::string& part);
    void add_constant(Index value);

    /// `find_buffer(object)` gives an argument's. Only this needs the GIL.
    template <class Function>
    std::vector<detail::SourceArgument> bind(const py::sequence& arguments, Function find_buffer) const {
        std::vector<detail::SourceArgument> bound = templates_;
        for (std::size_t number = 0; number < bound.size(); ++number) {
            const auto [position, kind] = sources_[number];
            if (kind == Source::Kind::buffer) bound[number].buffer = find_buffer(arguments[position]);
            if (kind > Source::Kind::buffer) bound[number] = number_from(arguments[position], kind);
        }
        return bound;
    }

    Event dispatch(Queue& queue, std::span<const detail::SourceArgument> arguments) const;

private:
    struct Source {
        enum class Kind { constant, buffer, integer, real, imaginary };

        std::size_t position;
        Kind kind;
    };

    static detail::SourceArgument number_from(const py::object& number, Source::Kind kind);

    SourceKernel kernel_;
    std::string label_;
    Geometry geometry_;
    std::vector<detail::SourceArgument> templates_;
    std::vector<Source> sources_;
};

}  // namespace tandem::python
