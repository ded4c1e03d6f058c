#pragma once

#include <tandem/tandem.hpp>

#include <algorithm>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace tandem::bench {

/// One sample program. Its data starts and ends in host memory.
class Program {
public:
    virtual ~Program() = default;

    /// Not timed: makes the host's the only copy of the input, and spoils the results that `digest` looks at.
    virtual void prepare() = 0;
    /// Returns once the results are in host memory.
    virtual void run() = 0;
    /// Some results from all over the output.
    virtual std::vector<double> digest() = 0;

    /// The same kernel on the same memory, with that share under plain CUDA and the rest under plain oneTBB. False
    /// where there is no such peer.
    virtual bool run_by_hand(double /*accelerator_share*/) { return false; }
};

struct Sample {
    std::string name;
    std::function<std::unique_ptr<Program>(Runtime&)> make;
};

template <class Kind, class... Arguments>
Sample sample(std::string name, const Arguments&... arguments) {
    return {std::move(name), [=](Runtime& runtime) { return std::make_unique<Kind>(runtime, arguments...); }};
}

/// `scale` is 1 for the real sizes, and more to shrink them for a quick check.
std::vector<Sample> chain_samples(int scale);
std::vector<Sample> grid_samples(int scale);
std::vector<Sample> irregular_samples(int scale);
std::vector<Sample> detector_samples(int scale);
/// These are only for the simulator, and not among `all_samples`.
std::vector<Sample> held_out_samples();

inline std::vector<Sample> all_samples(int scale) {
    std::vector<Sample> all;
    for (const auto group : {chain_samples, grid_samples, irregular_samples, detector_samples})
        std::ranges::move(group(scale), std::back_inserter(all));
    return all;
}

/// A runtime's policy that the benchmark can set between runs.
class Dial final : public Policy {
public:
    void set(double accelerator_share) { policy_ = fixed_ratio({1 - accelerator_share, accelerator_share}); }

    const char* share(const Situation& situation, std::span<double> weights) const override {
        return policy_->share(situation, weights);
    }
    bool rebalances() const override { return false; }

private:
    std::shared_ptr<const Policy> policy_;
};

/// A program whose results are one buffer of floats.
class FloatProgram : public Program {
public:
    std::vector<double> digest() override {
        const HostAccess<const float> values = output_.read();
        std::vector<double> some;
        for (Index index = 0; index < values.size(); index += digest_step()) some.push_back(values[index]);
        return some;
    }

protected:
    FloatProgram(Runtime& runtime, Shape shape, Placement placement = Placement::automatic)
        : queue_(runtime), output_(runtime, shape, 0.0F, placement) {}

    Queue& queue() { return queue_; }
    Buffer<float>& output() { return output_; }

    void spoil_output() {
        const HostAccess<float> values = output_.write();
        for (Index index = 0; index < values.size(); index += digest_step()) values[index] = -1;
    }

    /// From 0 to 1.
    static std::vector<float> random_floats(Index count) {
        std::mt19937 random{1};
        std::vector<float> values(count);
        for (float& value : values) value = std::uniform_real_distribution<float>{}(random);
        return values;
    }

private:
    Index digest_step() const { return (output_.size() / 500) | 1; }

    Queue queue_;
    Buffer<float> output_;
};

}  // namespace tandem::bench
