#include "offload/huffman_scan.hpp"

#include <boost/endian/conversion.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

namespace tandem::haar {
namespace {

constexpr int coefficients = 64;
constexpr int longest_code = 16;
constexpr std::uint8_t marker_prefix = 0xff;
constexpr int first_restart_marker = 0xd0;
constexpr int restart_markers = 8;

/// The squares of a block's coefficients add up to those of its pixels, which is 1024² at most, and a little more once
/// they are rounded. With far more, an inverse transform overflows.
constexpr std::int64_t most_energy = 1280 * 1280;

/// What a code stands for.
struct alignas(4) Step {
    /// Of the code and of the value that follows it. 0 for a code that is not known.
    std::uint8_t bits = 0;
    std::uint8_t value_bits = 0;
    /// The zeros before the value, and 1 for itself. 0 ends the block.
    std::uint8_t advance = 0;
};

/// It leads past the end of any block.
constexpr Step false_step{1, 0, 2 * coefficients};

Step dc_step(int length, int symbol) {
    constexpr int most_value_bits = 11;
    if (symbol > most_value_bits) return false_step;
    return {static_cast<std::uint8_t>(length + symbol), static_cast<std::uint8_t>(symbol), 1};
}

Step ac_step(int length, int symbol) {
    constexpr int most_value_bits = 10;
    constexpr int end_of_block = 0;
    constexpr int sixteen_zeros = 0xf0;
    const int size = symbol % 16;
    if (size > most_value_bits || (size == 0 && symbol != end_of_block && symbol != sixteen_zeros)) return false_step;
    return {static_cast<std::uint8_t>(length + size), static_cast<std::uint8_t>(size),
            static_cast<std::uint8_t>(symbol == end_of_block ? 0 : symbol / 16 + 1)};
}

/// The value of a step whose code is in the highest bits.
int value_of(Step step, std::uint64_t bits) {
    const int all_set = (1 << step.value_bits) - 1;
    const int stored = static_cast<int>(bits >> (64 - step.bits)) & all_set;
    // Those whose first bit is clear are negative. A branch would fail half of the time.
    return stored - (all_set & -static_cast<int>(2 * stored <= all_set));
}

/// Codes of one length count up from twice the end of the shorter ones.
class CodeBook {
public:
    CodeBook(const HuffmanTable& table, Step (*step_of)(int, int)) {
        unsigned start = 0;
        for (int length = 1; length <= longest_code; ++length) {
            for (int code = 0; code < table.counts[length - 1]; ++code) {
                const Step step = step_of(length, table.symbols[steps_.size()]);
                if (length <= quick_bits)
                    std::fill_n(&quick_[start >> (longest_code - quick_bits)], 1 << (quick_bits - length), step);
                steps_.push_back(step);
                ends_.push_back(start += 1U << (longest_code - length));
            }
        }
        steps_.push_back(false_step);
    }

    /// Of the code in the highest bits.
    Step find(std::uint64_t bits) const {
        const Step step = quick_[bits >> (64 - quick_bits)];
        if (step.bits != 0) return step;
        return steps_[std::ranges::upper_bound(ends_, bits >> (64 - longest_code)) - ends_.begin()];
    }

private:
    static constexpr int quick_bits = 10;

    std::array<Step, 1 << quick_bits> quick_{};
    /// For each code, and the first 16 bits that no longer start with it.
    std::vector<Step> steps_;
    std::vector<unsigned> ends_;
};

/// All the steps that lie within the next few bits, taken as one.
struct Stride {
    static constexpr int most_bits = 12;
    /// Is added to `advance`.
    static constexpr int ends_block = 2 * coefficients;

    static Stride at(std::uint64_t bits, const CodeBook& codes) {
        Stride stride;
        while (stride.advance < coefficients) {
            const Step step = codes.find(bits << stride.bits);
            const int value = value_of(step, bits << stride.bits);
            const int squares = stride.squares + value * value;
            if (stride.bits + step.bits > most_bits || stride.advance + step.advance >= coefficients ||
                squares > UINT16_MAX)
                break;
            stride.bits += step.bits;
            stride.advance += step.advance != 0 ? step.advance : ends_block;
            stride.squares = squares;
        }
        // One that has no step fits no block.
        if (stride.bits == 0) stride.advance = coefficients;
        return stride;
    }

    std::uint8_t bits = 0;
    std::uint8_t advance = 0;
    /// The sum of those of its values.
    std::uint16_t squares = 0;
};

/// Reads bytes that are followed by `padding` more.
class Bits {
public:
    /// More than the longest block.
    static constexpr std::size_t padding = 256;

    explicit Bits(const std::uint8_t* bytes) : first_(bytes), next_(bytes) { refill(); }

    std::size_t bytes_begun() const { return next_ - first_ - held_ / 8; }
    /// At least a code's length of them are the next ones.
    std::uint64_t ahead() const { return buffer_; }

    /// Returns the bits from before, with at least so many of them.
    std::uint64_t pass(unsigned count) {
        refill();
        held_ -= count;
        return std::exchange(buffer_, buffer_ << count);
    }

private:
    void refill() {
        buffer_ |= boost::endian::load_big_u64(next_) >> held_;
        next_ += (63 - held_) / 8;
        held_ |= 56;
    }

    const std::uint8_t* first_;
    const std::uint8_t* next_;
    std::uint64_t buffer_ = 0;
    unsigned held_ = 0;
};

class BlockChecker {
public:
    explicit BlockChecker(const BlockCoding& coding) : dc_(coding.dc, dc_step), ac_(coding.ac, ac_step) {
        for (std::uint64_t start = 0; start < strides_.size(); ++start)
            strides_[start] = Stride::at(start << (64 - Stride::most_bits), ac_);
        for (int first = 0; first < coefficients; ++first) {
            for (int count = 1, most = 0; first + count <= coefficients && count < coefficients; ++count) {
                most = std::max<int>(most, coding.quantizers[first + count - 1]);
                weights_[first][count] = most * most;
            }
        }
    }

    /// A block's first coefficient is stored as its difference from `last_dc`.
    bool passes_block(Bits& source, int& last_dc) const {
        Bits bits = source;  // A copy stays in registers.
        const Step first = dc_.find(bits.ahead());
        last_dc += value_of(first, bits.pass(first.bits));
        std::int64_t energy = std::int64_t{last_dc} * last_dc * weights_[0][1];
        unsigned done = first.advance;
        while (done < coefficients) {
            const Stride stride = strides_[bits.ahead() >> (64 - Stride::most_bits)];
            const unsigned advance = stride.advance % Stride::ends_block;
            if (done + advance < coefficients) [[likely]] {
                bits.pass(stride.bits);
                energy += std::int64_t{stride.squares} * weights_[done][advance];
                if (stride.advance >= Stride::ends_block) break;
                done += advance;
                continue;
            }
            const Step step = ac_.find(bits.ahead());
            const std::int64_t value = value_of(step, bits.pass(step.bits));
            if (step.advance == 0) break;
            done += step.advance;
            energy += value * value * weights_[(done - 1) % coefficients][1];
        }
        source = bits;
        return done <= coefficients && energy <= most_energy;
    }

private:
    CodeBook dc_;
    CodeBook ac_;
    std::vector<Stride> strides_ = std::vector<Stride>(1 << Stride::most_bits);
    /// The square of the largest quantiser among so many from a position on.
    std::uint16_t weights_[coefficients][coefficients] = {};
};

/// Copies the bytes before the next marker, without the 0 that follows each 0xff. Returns where that marker starts.
std::optional<std::size_t> unstuff(Bytes data, std::size_t from, std::vector<std::uint8_t>& bytes) {
    bytes.clear();
    while (from < data.size()) {
        const auto* const prefix =
            static_cast<const std::uint8_t*>(std::memchr(&data[from], marker_prefix, data.size() - from - 1));
        if (prefix == nullptr) break;
        const bool is_marker = prefix[1] != 0;
        bytes.insert(bytes.end(), &data[from], is_marker ? prefix : prefix + 1);
        if (is_marker) return prefix - data.data();
        from = prefix + 2 - data.data();
    }
    return std::nullopt;
}

class ScanChecker {
public:
    explicit ScanChecker(const Scan& scan) : luma_blocks_(scan.luma_blocks_per_unit), luma_(scan.luma) {
        if (scan.chroma) chroma_.emplace(*scan.chroma);
    }

    /// How many bytes are left over after so many sound units. It adds padding to them.
    std::optional<std::size_t> spare_after(int units, std::vector<std::uint8_t>& bytes) const {
        const std::size_t length = bytes.size();
        bytes.resize(length + Bits::padding);
        Bits bits{bytes.data()};
        int last_dc[3] = {};
        const auto passes = [&](const BlockChecker& checker, int component) {
            return checker.passes_block(bits, last_dc[component]) && bits.bytes_begun() <= length;
        };
        for (; units > 0; --units) {
            for (int block = 0; block < luma_blocks_; ++block) {
                if (!passes(luma_, 0)) return std::nullopt;
            }
            if (chroma_ && !(passes(*chroma_, 1) && passes(*chroma_, 2))) return std::nullopt;
        }
        return length - bits.bytes_begun();
    }

private:
    int luma_blocks_;
    BlockChecker luma_;
    std::optional<BlockChecker> chroma_;
};

}  // namespace

std::optional<std::size_t> length_if_sound(const Scan& scan, Bytes data) {
    const ScanChecker checker{scan};
    const int interval = scan.units_per_interval > 0 ? scan.units_per_interval : scan.units;
    std::vector<std::uint8_t> bytes;
    bytes.reserve(data.size() + Bits::padding);
    std::size_t from = 0;
    for (int number = 0, left = scan.units;; ++number, left -= interval) {
        const std::optional<std::size_t> marker = unstuff(data, from, bytes);
        if (!marker) return std::nullopt;
        const std::optional<std::size_t> spare = checker.spare_after(std::min(interval, left), bytes);
        if (!spare) return std::nullopt;
        if (left <= interval) return marker;
        if (*spare != 0 || data[*marker + 1] != first_restart_marker + number % restart_markers) return std::nullopt;
        from = *marker + 2;
    }
}

}  // namespace tandem::haar
