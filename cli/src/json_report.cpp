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

Json json_of(const MissingDevice& device) {
    return {{"name", device.name}, {"reason", device.reason}};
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
    return line_of({{"devices", json_of(report.devices)}, {"missing", json_of(report.missing)}});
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
    return line_of(line);
}

}  // namespace tandem::cli
