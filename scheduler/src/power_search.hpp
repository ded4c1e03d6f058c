#pragma once

#include <tandem/scheduler/governor.hpp>

#include <vector>

namespace tandem::detail {

/// Dispatches a second, once the candidate has started.
double rate_with_transfers(const Candidate& candidate, double compute_seconds);

/// Finds the settings and the devices that serve one dispatch's objective best, as far as the models know.
class Governor::Search {
public:
    /// How one candidate takes part.
    struct Part {
        Setting setting = {};
        /// For all slices. Nothing if the device has not been measured.
        std::optional<double> compute_seconds = {};
        /// Dispatches a second with its transfers, and what it draws above idle meanwhile, if it is not held back.
        double rate = 0;
        double watts = 0;
        /// The part of the time in which it is at work on the dispatch.
        double use = 0;
    };

    struct Plan {
        std::vector<Part> parts;
        double cost;
        const char* reason = "";
        /// Only of a plan that the search has found.
        double seconds = 0;
        std::optional<double> price_seconds = {};
    };

    /// `spare_watts` is what the budget leaves above idle. `shares` is empty unless they are fixed.
    Search(const Governor& governor, const Dispatch& dispatch, double spare_watts, std::span<const double> shares);

    Plan best();

private:
    const Candidate& candidate(std::size_t slot) const { return dispatch_.candidates[slot]; }
    bool is_in_budget(std::size_t slot) const;
    bool is_exploring() const;
    double start_seconds(std::size_t slot) const;
    std::vector<Setting> cpu_settings() const;
    Setting accelerator_setting(std::size_t slot, double height) const;

    void set(std::size_t slot, Setting setting);
    void set_all(double cpu_cores, double height);
    Plan use_all(const char* reason);
    void try_settings();
    void try_mixes();
    void try_fixed_shares();
    void try_uses();
    double untried_factor_alone(std::size_t slot) const;
    void keep_if_best(double seconds, double working_watts);

    const Governor& governor_;
    const Dispatch& dispatch_;
    const Roofline& roofline_;
    double spare_watts_;
    double idle_watts_;
    /// Above idle, at any one moment.
    double peak_watts_ = 0;
    std::span<const double> shares_;
    std::vector<Part> parts_;
    std::vector<std::size_t> order_;
    Plan best_;
};

}  // namespace tandem::detail
