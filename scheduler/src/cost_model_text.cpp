#include <tandem/scheduler/cost_model_text.hpp>

#include <nlohmann/json.hpp>

namespace tandem::detail {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* format_name = "tandem-cost-model";
constexpr int format_version = 1;
/// Wide enough for any real figure, narrow enough that no product of a few overflows.
constexpr double largest_number = 1e130;
constexpr int max_depth = 16;

Json to_json(const Estimate& estimate) {
    return std::vector(estimate.samples().begin(), estimate.samples().end());
}

Json to_json(const KernelCosts& kernel) {
    Json curves = Json::array();
    for (const CostCurve& curve : kernel.curves) {
        Json& points = curves.emplace_back(Json::array());
        for (const CostCurve::Point& point : curve.points()) {
            points.push_back({{"work", point.work}, {"seconds_per_work", to_json(point.seconds_per_work)}});
        }
    }
    Json sizes = Json::array();
    for (const auto& [size, experience] : kernel.experiences) {
        Json devices = Json::array();
        for (const Experience::OnDevice& seen : experience.devices) {
            devices.push_back({{"alone", to_json(seen.alone)}, {"shared", to_json(seen.shared)}});
        }
        sizes.push_back({{"items", size.items},
                         {"work_per_item", size.work_per_item},
                         {"zero_copy", size.zero_copy},
                         {"split_factor", to_json(experience.split_factor)},
                         {"devices", devices}});
    }
    return {{"name", kernel.name}, {"curves", curves}, {"sizes", sizes}};
}

const Json::array_t& list(const Json& json) {
    return json.get_ref<const Json::array_t&>();
}

double number(const Json& json, double least = 0) {
    const auto value = json.get<double>();
    if (!(value >= least && value <= largest_number)) throw Error("it holds the impossible figure " + json.dump());
    return value;
}

Estimate estimate(const Json& json) {
    Estimate result;
    for (const Json& sample : list(json)) result.add(number(sample));
    return result;
}

KernelCosts kernel_from(const Json& json) {
    KernelCosts kernel{json.at("name").get<std::string>()};
    for (const Json& points : list(json.at("curves"))) {
        CostCurve& curve = kernel.curves.emplace_back();
        for (const Json& point : list(points)) {
            const double work = number(point.at("work"), 1 / largest_number);
            for (const Json& sample : list(point.at("seconds_per_work"))) curve.add_sample(work, number(sample));
        }
    }
    for (const Json& size : list(json.at("sizes"))) {
        Experience& experience = kernel.experiences[{size.at("items"), size.at("work_per_item"), size.at("zero_copy")}];
        experience.split_factor = estimate(size.at("split_factor"));
        for (const Json& seen : list(size.at("devices"))) {
            experience.devices.push_back({estimate(seen.at("alone")), estimate(seen.at("shared"))});
        }
    }
    return kernel;
}

CostModel model_from(const Json& json) {
    if (!json.is_object() || json.value("format", "") != format_name) throw Error("it is no Tandem cost model");
    if (const Json& version = json.at("version"); version != format_version) {
        const std::string message = "its format version is " + version.dump() + ", and this Tandem reads version 1";
        if (version.is_number() && version > format_version) throw NewerCostModel(message);
        throw Error(message);
    }
    std::deque<DeviceCosts> devices;
    for (const Json& device : list(json.at("devices"))) {
        devices.push_back({device.at("identity"), estimate(device.at("overhead_seconds")),
                           estimate(device.at("upload_seconds_per_byte")),
                           estimate(device.at("download_seconds_per_byte"))});
    }
    std::deque<KernelCosts> kernels;
    for (const Json& kernel : list(json.at("kernels"))) kernels.push_back(kernel_from(kernel));
    return {std::move(devices), std::move(kernels)};
}

}  // namespace

std::string to_text(const CostModel& model) {
    Json json{
        {"format", format_name}, {"version", format_version}, {"devices", Json::array()}, {"kernels", Json::array()}};
    for (const DeviceCosts& device : model.devices()) {
        json["devices"].push_back({{"identity", device.identity},
                                   {"overhead_seconds", to_json(device.overhead_seconds)},
                                   {"upload_seconds_per_byte", to_json(device.upload_seconds_per_byte)},
                                   {"download_seconds_per_byte", to_json(device.download_seconds_per_byte)}});
    }
    for (const KernelCosts& kernel : model.kernels()) json["kernels"].push_back(to_json(kernel));
    return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

CostModel cost_model_from_text(std::string_view text) {
    const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, const Json& /*parsed*/) {
        if (depth > max_depth) throw Error("it is nested too deeply");
        return true;
    };
    try {
        return model_from(Json::parse(text, limit_depth));
    } catch (const Json::exception& error) {
        throw Error(std::string{"it is damaged: "} + error.what());
    }
}

}  // namespace tandem::detail
