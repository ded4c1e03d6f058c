#include <tandem/algorithms/detail/mask.hpp>

#include <array>
#include <cstring>
#include <type_traits>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace tandem::detail {
namespace {

/// `Bytes` may be a constant type, which turns the copy into a move.
template <class Bytes>
std::byte* copy_word(const std::byte* in, Bytes element_bytes, MaskWord word, std::byte* out) {
    for (; word != 0; word &= word - 1, out += element_bytes)
        std::memcpy(out, in + std::countr_zero(word) * element_bytes, element_bytes);
    return out;
}

template <class Bytes>
void copy_words(const std::byte* in, Range words, Bytes element_bytes, const MaskWord* mask, std::byte* out) {
    for (Index word = words.first; word < words.last; ++word)
        out = copy_word(in + word * word_bits * element_bytes, element_bytes, mask[word], out);
}

template <std::size_t Bytes>
constexpr std::integral_constant<std::size_t, Bytes> constant{};

#if defined(__x86_64__)

constexpr int vector_bytes = 32;
constexpr int lane_bytes = 4;

/// For each mask of one vector: the lanes of its marked elements, a byte each.
template <int Bytes>
constexpr auto marked_lanes = [] {
    std::array<std::uint64_t, 1 << vector_bytes / Bytes> table{};
    for (unsigned mask = 0; mask < table.size(); ++mask) {
        for (int lane = vector_bytes / lane_bytes - 1; lane >= 0; --lane) {
            if ((mask >> lane * lane_bytes / Bytes & 1) != 0) table[mask] = table[mask] << byte_bits | lane;
        }
    }
    return table;
}();

template <int Bytes>
__attribute__((target("avx2,popcnt"))) void copy_by_vectors(const std::byte* in, Index words, const MaskWord* mask,
                                                            std::byte* out) {
    constexpr int per_vector = vector_bytes / Bytes;
    // A vector is stored whole, so the last few marked elements must follow one by one, to cover what it stored too
    // much.
    Index whole_words = words;
    for (int after = 0; whole_words > 0 && after < per_vector;) after += std::popcount(mask[--whole_words]);

    for (Index word = 0; word < whole_words; ++word) {
        if (mask[word] == 0) continue;
        MaskWord rest = mask[word];
        const auto* from = reinterpret_cast<const __m256i*>(in + word * word_bits * Bytes);
        for (int vector = 0; vector < word_bits / per_vector; ++vector, rest >>= per_vector) {
            const auto bits = static_cast<unsigned>(rest % (1 << per_vector));
            const __m256i lanes = _mm256_cvtepu8_epi32(_mm_loadu_si64(&marked_lanes<Bytes>[bits]));
            _mm256_storeu_si256(reinterpret_cast<__m256i*>(out),
                                _mm256_permutevar8x32_epi32(_mm256_loadu_si256(from + vector), lanes));
            out += std::popcount(bits) * Bytes;
        }
    }
    copy_words(in, {whole_words, words}, constant<Bytes>, mask, out);
}

#endif

}  // namespace

void copy_marked(const void* in, Index size, std::size_t element_bytes, const MaskWord* mask, void* out) {
    const auto* from = static_cast<const std::byte*>(in);
    auto* to = static_cast<std::byte*>(out);
    const Range words{0, divide_up(size, word_bits)};
#if defined(__x86_64__)
    if (element_bytes == 4 && __builtin_cpu_supports("avx2")) return copy_by_vectors<4>(from, words.last, mask, to);
    if (element_bytes == 8 && __builtin_cpu_supports("avx2")) return copy_by_vectors<8>(from, words.last, mask, to);
#endif
    switch (element_bytes) {
        case 1: return copy_words(from, words, constant<1>, mask, to);
        case 2: return copy_words(from, words, constant<2>, mask, to);
        case 4: return copy_words(from, words, constant<4>, mask, to);
        case 8: return copy_words(from, words, constant<8>, mask, to);
        case 16: return copy_words(from, words, constant<16>, mask, to);
        default: return copy_words(from, words, element_bytes, mask, to);
    }
}

}  // namespace tandem::detail
