#pragma once

// Builds the ResidentCode of a list of kernel types.

#include <tandem/devices/gpu/resident_entry.hpp>
#include <tandem/devices/kernel_code.hpp>

#include <type_traits>

namespace tandem::detail {

template <class Place>
struct PlaceOf;
template <int Dimensions>
struct PlaceOf<Item<Dimensions>> {
    static constexpr Body body = Body::item;
    static constexpr int dimensions = Dimensions;
};
template <int Dimensions>
struct PlaceOf<Group<Dimensions>> {
    static constexpr Body body = Body::group;
    static constexpr int dimensions = Dimensions;
};

/// A kernel type as its call operator declares it.
template <class Kernel, class Place, class... Parameters>
struct Declaration {
    static_assert(!((is_reducer<Parameters> || is_view_list<Parameters>) || ...),
                  "a kernel that reduces, or takes a list, cannot be resident");
    static_assert(std::is_trivially_copyable_v<Kernel> && alignof(Kernel) <= 16,
                  "a resident kernel must be trivially copyable, and aligned to 16 at most");

    template <class Compiler>
    static const KernelCode* code() {
        return &kernel_code<Compiler, PlaceOf<Place>::dimensions, Kernel, Parameters...>();
    }
#if TANDEM_GPU_COMPILER
    using Runner = gpu::resident::Runner<PlaceOf<Place>::body, PlaceOf<Place>::dimensions, Kernel, Parameters...>;
#endif
};

template <class Kernel, class Owner, class... Arguments>
Declaration<Kernel, std::remove_cvref_t<Arguments>...> declaration(void (Owner::*)(Arguments...) const);

template <class Kernel>
using DeclarationOf = decltype(declaration<Kernel>(&Kernel::operator()));

template <class Kernel>
concept HasOneSignature = requires {
    typename DeclarationOf<Kernel>;
};

template <class Compiler, class... Kernels>
const ResidentCode& resident_code() {
    static const KernelCode* const kernels[] = {DeclarationOf<Kernels>::template code<Compiler>()...};
#if TANDEM_GPU_COMPILER
    static const ResidentCode code{kernels, &gpu::resident::prepare<typename DeclarationOf<Kernels>::Runner...>};
#else
    static const ResidentCode code{kernels};
#endif
    return code;
}

}  // namespace tandem::detail
