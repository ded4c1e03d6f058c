#include "model/stump_batches.hpp"

#include "rounding.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <tuple>

namespace tandem::haar {
namespace {

constexpr int lanes = StumpBatch::lanes;
constexpr int reads = QuickNode::max_corners;
constexpr int banks = tuning::scratch_banks;

using Terms = std::vector<Term>;

int bank_of(Term term) {
    return static_cast<int>(term.offset() % banks);
}

Terms terms_of(const QuickNode& stump) {
    const int weight = stump.weight();
    std::vector<int> coefficients{1, 1, -1, -1, weight, -weight, weight, -weight};
    if (stump.shape() == Shape::edge) coefficients.resize(6);
    if (stump.shape() == Shape::checker) {
        coefficients = {1, 1, 1, 1, -2, -2, -2, -2, 4};
        for (int& coefficient : coefficients) coefficient *= weight;
    }
    Terms terms;
    terms.reserve(reads);
    for (const int coefficient : coefficients)
        terms.emplace_back(coefficient, stump.corner(static_cast<int>(terms.size())));
    return terms;
}

/// Collects the stumps of one batch, and then gives each of their terms one of the reads.
class BatchBuilder {
public:
    /// How much the terms would crowd their banks.
    int cost_of(const Terms& terms) const {
        if (unread_.size() == lanes) return std::numeric_limits<int>::max();
        int cost = 0;
        for (const Term term : terms) cost += loads_[bank_of(term)] * loads_[bank_of(term)];
        return cost;
    }

    void add(const QuickNode& stump, const Terms& terms) {
        batch_.thresholds[unread_.size()] = stump.threshold;
        batch_.votes[unread_.size()] = stump.left;
        unread_.push_back(terms);
        for (const Term term : terms) ++loads_[bank_of(term)];
    }

    StumpBatch finish() {
        for (int read = 0; read < reads; ++read) fill(batch_.terms[read], reads - read);
        return batch_;
    }

private:
    /// The batch takes at least as many turns as its fullest bank has terms, so each read serves the fullest first.
    void fill(Term (&read)[lanes], int reads_left) {
        // A term or two too many may yet share a word with another lane's.
        const int most_turns = std::max(1, (std::ranges::max(loads_) + reads_left - 3) / reads_left);
        int turns[banks] = {};
        int last_offsets[banks] = {};
        const auto adds_a_turn = [&](Term term) {
            return turns[bank_of(term)] == 0 || last_offsets[bank_of(term)] != static_cast<int>(term.offset());
        };
        const auto fits = [&](Term term) { return !adds_a_turn(term) || turns[bank_of(term)] < most_turns; };
        const auto urgency = [&](Term term) {
            return std::tuple{fits(term), !adds_a_turn(term), loads_[bank_of(term)]};
        };

        unsigned some_offset = 0;
        // The lanes with the most terms left have the least time to wait, and choose first.
        for (int terms_left = reads_left; terms_left > 0; --terms_left) {
            for (std::size_t lane = 0; lane < unread_.size(); ++lane) {
                Terms& terms = unread_[lane];
                if (std::ssize(terms) != terms_left || read[lane].coefficient() != 0) continue;
                const auto term = std::ranges::max_element(terms, {}, urgency);
                if (!fits(*term) && terms_left < reads_left) continue;
                turns[bank_of(*term)] += adds_a_turn(*term) ? 1 : 0;
                last_offsets[bank_of(*term)] = static_cast<int>(some_offset = term->offset());
                --loads_[bank_of(*term)];
                read[lane] = *term;
                terms.erase(term);
            }
        }
        // A lane with nothing to add reads what another does, which costs no turn.
        std::ranges::replace(read, 0, Term{0, some_offset}, &Term::coefficient);
    }

    StumpBatch batch_;
    /// For each lane, the terms that have no read yet, and how many of them all are in each bank.
    std::vector<Terms> unread_;
    int loads_[banks] = {};
};

void add_batches(std::span<const QuickNode> stumps, std::vector<StumpBatch>& batches) {
    // So many at a time keep the time linear in the size of the stage.
    constexpr std::size_t most_stumps = 8 * lanes;
    for (std::size_t first = 0; first < stumps.size(); first += most_stumps) {
        const auto part = stumps.subspan(first, std::min(most_stumps, stumps.size() - first));
        std::vector<BatchBuilder> builders(divide_up(static_cast<int>(part.size()), lanes));
        for (const QuickNode& stump : part) {
            const Terms terms = terms_of(stump);
            std::ranges::min_element(builders, {}, [&](const BatchBuilder& builder) {
                return builder.cost_of(terms);
            })->add(stump, terms);
        }
        for (BatchBuilder& builder : builders) batches.push_back(builder.finish());
    }
}

}  // namespace

std::vector<StumpBatch> make_stump_batches(const QuickModel& model) {
    std::vector<StumpBatch> batches;
    if (model.trees != Trees::haar_stumps) return batches;
    for (const QuickStage& stage : model.stages)
        add_batches(std::span{model.nodes}.subspan(stage.first_root, stage.tree_count), batches);
    return batches;
}

}  // namespace tandem::haar
