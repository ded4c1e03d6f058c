#include "report.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace tandem::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string line_of(const Json& value) {
    return value.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

Json json_of(const DeviceInfo& device) {
    return {{"name", device.name},
            {"kind", to_string(device.kind)},
            {"model", device.model},
            {"architecture", device.architecture},
            {"compute_units", device.compute_units},
            {"warp_size", device.warp_size},
            {"memory_bytes", device.memory_bytes}};
}

template <class Figure>
Json or_null(const std::optional<Figure>& figure) {
    return figure ? Json(*figure) : Json();
}

Json json_of(const DevicePower& power) {
    const auto unless_empty = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    return {{"source", unless_empty(power.source)},
            {"missing", unless_empty(power.missing)},
            {"clock_hertz", or_null(power.clock_hertz)},
            {"highest_clock_hertz", or_null(power.highest_clock_hertz)},
            {"throttle_reasons", or_null(power.throttle_reasons)},
            {"governor", unless_empty(power.governor)},
            {"scope", power.watts || power.joules ? Json(to_string(power.scope)) : Json()},
            {"watts", or_null(power.watts)},
            {"limit_watts", or_null(power.limit_watts)},
            {"energy", power.joules ? Json(power.is_estimate ? "estimate" : "counter") : Json()}};
}

Json json_of(const MissingDevice& device) {
    return {{"name", device.name}, {"reason", device.reason}};
}

Json json_of(const lab::DeviceCheck& check) {
    return {{"device", check.device},
            {"check", check.subject},
            {"failure", check.failure.empty() ? Json() : Json(check.failure)}};
}

Json json_of(const haar::Detection& box) {
    return {{"x", box.x}, {"y", box.y}, {"width", box.width}, {"height", box.height}, {"neighbors", box.neighbors}};
}

Json json_of(const haar::DeviceWork& work) {
    return {{"name", work.name}, {"windows", work.windows}};
}

template <class Element>
Json json_of(const std::vector<Element>& elements) {
    Json array = Json::array();
    for (const Element& element : elements) array.push_back(json_of(element));
    return array;
}

}  // namespace

std::string as_json(const DeviceReport& report) {
    Json devices = json_of(report.devices);
    for (std::size_t index = 0; index < devices.size(); ++index)
        devices[index]["power"] = json_of(report.power[report.devices[index].id]);
    Json line{{"devices", devices}, {"missing", json_of(report.missing)}};
    if (!report.checks.empty()) line["checks"] = json_of(report.checks);
    return line_of(line);
}

std::string as_json(const PictureReport& report) {
    const haar::PictureResult& result = report.result;
    Json line{{"file", report.file}};
    if (result.frame) line["frame"] = *result.frame;
    if (!result.error.empty()) {
        line["error"] = failure_message(report);
        return line_of(line);
    }
    line["width"] = result.size.width;
    line["height"] = result.size.height;
    line["ms"] = std::round(result.search_ms * 1000) / 1000;
    line["detections"] = json_of(result.found.detections);
    line["devices"] = json_of(result.found.devices);
    if (result.is_end_missing) line["warning"] = missing_end_message(report);
    return line_of(line);
}

}  // namespace tandem::cli
